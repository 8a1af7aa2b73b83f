- id: headcount-wire
  name: headcount wire --check
  description: Fails if a template's Headcount wiring is missing or out of date.
  language: golang
  entry: headcount wire --check .
  files: \.(ya?ml|json|template|cfn|txt)$
  pass_filenames: false
