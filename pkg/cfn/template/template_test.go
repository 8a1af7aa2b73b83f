package template_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

func value(yaml string) *tree.Node {
	doc, err := tree.Parse([]byte(yaml))
	if err != nil {
		panic(err)
	}
	return doc.Root
}

type world struct{}

func (world) Lookup(id, attribute string) *tree.Node { return tree.String(id + "/" + attribute) }
func (world) Import(name string) *tree.Node          { return tree.String("imported " + name) }

func scope(t *testing.T, resources string) *template.Scope {
	t.Helper()
	parsed, err := template.Parse([]byte(`
Mappings: {M: {prod: {N: 3}}}
Conditions:
  Prod: !Equals [!Ref Env, prod]
  Dev: !Not [!Condition Prod]
  Hidden: !Equals [!Ref Secret, ""]
  Either: !Or [!Condition Hidden, !Condition Prod]
  Both: !And [!Condition Hidden, !Condition Dev]
  Loop: !Not [!Condition Loop]
Resources: ` + resources))
	if err != nil {
		t.Fatal(err)
	}
	return template.NewScope(parsed, map[string]*tree.Node{
		"Env": tree.String("prod"), "List": tree.Strings("a", "b-c"), "Secret": template.Kept.Value("secret"), "Other": template.Kept.Value("other"),
		"New": template.Fresh.Value("new"), "Shaky": template.Doubtful.Value("shaky"),
	}, world{})
}

func TestEval(t *testing.T) {
	s := scope(t, "{}")
	for expression, want := range map[string]string{
		`!Sub ["${Env} ${R.A.B} ${Env2} ${!Env}", {Env2: !Ref R}]`:  `"prod R/A.B R/ ${Env}"`,
		`!Join [-, [x, !Ref AWS::NoValue, !Select [1, !Ref List]]]`: `"x-b-c"`,
		`{a: !If [Dev, 1, !Ref AWS::NoValue], b: !If [Prod, 1, 2]}`: `{"b":1}`,
		`[!If [Either, 1, 2], !If [Both, 1, 2]]`:                    `[1,2]`,
		`!FindInMap [M, !Ref Env, N]`:                               `3`,
		`!FindInMap [M, dev, N, {DefaultValue: 7}]`:                 `7`,
		`!Split [" ", !ImportValue x]`:                              `["imported","x"]`,
		`[{Fn::GetAtt: R.A}, !Base64 a, {Fn::Length: !Ref List}]`:   `["R/A","YQ==",2]`,
	} {
		if got := string(s.Eval(value(expression)).JSON()); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
	growing := strings.Repeat(`{Fn::Sub: ["${a}${a}${a}${a}${a}${a}${a}${a}", {a: `, 7) + "x" + strings.Repeat("}]}", 7)
	for _, expression := range []string{growing, `!Select [2, !Ref List]`, `!FindInMap [M, dev, N]`, `!If [Typo, 1, 2]`, `!If [Loop, 1, 2]`, `!Join [a, b]`} {
		unknowns := template.Unknowns(s.Eval(value(expression)))
		if len(unknowns) != 1 || unknowns[0].Kind != template.Invalid {
			t.Errorf("%s: got %v", expression, unknowns)
		}
	}
}

func TestCompare(t *testing.T) {
	s := scope(t, "{}")
	same := template.Difference{}
	differs := template.Difference{Certain: true}
	inDoubt := template.Difference{Doubt: "secret"}
	for _, c := range []struct {
		before, after string
		want          template.Difference
	}{
		{`{a: 1, b: [x]}`, `{b: [x], a: "1"}`, same},
		{`!If [Hidden, 1, 2]`, `!If [Hidden, 1, 2]`, same},
		{`!Sub ${Secret}:1`, `!Sub ${Secret}:2`, differs},
		{`[x]`, `[!Ref New]`, differs},
		{`{a: x, b: 1}`, `{a: !Ref Shaky, b: 2}`, differs},
		{`!Ref Secret`, `!Ref Other`, template.Difference{Doubt: "other"}},
		{`"\u0002foo"`, `"\u0002foo"`, same},
		{`!Sub ${Secret}:1`, `!Join [":", [!Ref Secret, 1]]`, same},
		{`!Sub ${Secret}:1`, `!Sub ${Shaky}:2`, differs},
		{`!Sub ${Secret}`, `!Sub ${Secret}x`, differs},
		{`a:1`, `!Sub ${Secret}:1`, inDoubt},
		{`!If [Hidden, web, other]`, `!If [Hidden, web, third]`, inDoubt},
		{`!If [Hidden, a, b]`, `!If [Hidden, c, a]`, differs},
		{`a`, `!If [Hidden, a, a]`, same},
		{`a`, `!If [Hidden, b, c]`, differs},
		{`a`, `!If [Hidden, a, !Ref New]`, inDoubt},
		{`[a]`, `[!If [Hidden, b, !Ref AWS::NoValue], a]`, inDoubt},
		{`[a]`, `[!If [Hidden, b, !Ref AWS::NoValue], c]`, differs},
		{`a`, `!Select [0, !Split [":", !Ref New]]`, template.Difference{Doubt: "new"}},
		{`!Base64 {Fn::Sub: "${Secret}1"}`, `!Base64 {Fn::Sub: "${Secret}2"}`, differs},
		{`!FindInMap [M, !Ref Secret, N]`, `!FindInMap [M, !Ref Secret, N]`, same},
		{`!Ref Secret`, `x`, template.Difference{Doubt: "secret"}},
		{`!Ref Shaky`, `!Ref Shaky`, template.Difference{Doubt: "shaky"}},
		{`{}`, `{a: !If [Hidden, 1, !Ref AWS::NoValue]}`, template.Difference{Doubt: "secret"}},
	} {
		if got := template.Compare(s.Eval(value(c.before)), s.Eval(value(c.after))); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestWaves(t *testing.T) {
	waves, err := scope(t, `{C: {Type: t, Properties: {p: !Sub ["${B.x} ${C}", {C: 1}]}}, B: {Type: t, DependsOn: A}, A: {Type: t}}`).Waves()
	if err != nil || len(waves) != 3 || waves[0][0].ID+waves[1][0].ID+waves[2][0].ID != "ABC" {
		t.Errorf("got %v, %v", waves, err)
	}
	if _, err := scope(t, `{A: {Type: t, DependsOn: [B]}, B: {Type: t, Properties: {p: !Ref A}}}`).Waves(); err == nil || !strings.Contains(err.Error(), "A needs B needs A") {
		t.Errorf("got %v", err)
	}
}

func TestExpandLoops(t *testing.T) {
	expanded, err := scope(t, `{"Fn::ForEach::L": [I, !Ref List, {"R&{I}": {Type: t, Properties: {p: !Ref I, q: {Fn::GetAtt: [!Sub "Q&{I}", Arn]}}}}]}`).ExpandLoops()
	if err != nil || len(expanded.Resources) != 2 || !tree.Equal(expanded.Resource("Rbc").Properties, value(`{p: b-c, q: !GetAtt Qbc.Arn}`)) {
		t.Errorf("got %s, %v", expanded.Root.JSON(), err)
	}
	if _, err := scope(t, `{"Fn::ForEach::L": [I, !Ref Secret, {}]}`).ExpandLoops(); err == nil {
		t.Error("a loop over an unknown must fail")
	}
}

func parse(t *testing.T, source string) *template.Template {
	t.Helper()
	parsed, err := template.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestAnUnknownKeySeesEditsOfTheEntriesThatItMayPick(t *testing.T) {
	lookUp := func(mappings string) *tree.Node {
		values := map[string]*tree.Node{"Key": template.Kept.Value("secret")}
		s := template.NewScope(parse(t, "Resources: {}\nMappings: "+mappings), values, world{})
		return s.Eval(value(`!FindInMap [M, !Ref Key, N]`))
	}
	deployed := lookUp(`{M: {a: {N: 1, Other: 1}}}`)
	if d := template.Compare(deployed, lookUp(`{M: {a: {N: 2, Other: 1}}}`)); d.Doubt == "" {
		t.Errorf("an entry that may be picked: got %+v", d)
	}
	if d := template.Compare(deployed, lookUp(`{M: {a: {N: "1", Other: 2}}}`)); d.Possible() {
		t.Errorf("an entry that cannot be picked: got %+v", d)
	}
}

func TestYAMLBooleans(t *testing.T) {
	parsed := parse(t, `
Mappings: {M: {on: {N: 1}}}
Conditions: {On: !Equals [yes, true]}
Resources:
  R: {Type: t, Condition: On, Properties: {a: Off, b: 'no', c: !If [On, yes, 2], d: !FindInMap [M, on, N]}}`)
	s := template.NewScope(parsed, nil, world{})
	got := string(s.Eval(parsed.Resource("R").Properties).JSON())
	if got != `{"a":false,"b":"no","c":true,"d":1}` || s.Exists(parsed.Resource("R")).Text() != "true" {
		t.Errorf("got %s", got)
	}
}

func TestBooleansAsKeysOfMappings(t *testing.T) {
	for _, word := range []string{"yes", "No", "ON", "true", "True", "FALSE"} {
		parsed := parse(t, "Mappings: {M: {"+word+": {"+word+": 7}}}\n"+
			"Resources: {R: {Type: t, Properties: !FindInMap [M, "+word+", "+word+"]}}")
		got := template.NewScope(parsed, nil, world{}).Eval(parsed.Resource("R").Properties)
		if got.Text() != "7" {
			t.Errorf("%s: got %s", word, got.JSON())
		}
	}
}

func TestUnmangle(t *testing.T) {
	got := template.Unmangle(value(`{moved: "?t?", "?": ["caf?", "caf?", "why?"]}`), value(`{é: [café, café, "why?"], b: été}`))
	if want := value(`{é: [café, café, "why?"], moved: été}`); !tree.Equal(got, want) {
		t.Errorf("got %s", got.JSON())
	}
	if got := template.Unmangle(value(`["?", "?"]`), value(`[é, è]`)); !tree.Equal(got, value(`[é, è]`)) {
		t.Errorf("texts that are mangled alike: got %s", got.JSON())
	}
}

func TestResolveReferences(t *testing.T) {
	resolve := func(r template.DynamicReference) *tree.Node { return tree.String(r.Service + " " + r.Key) }
	got := template.ResolveReferences(value(`["a{{resolve:ssm:/x:2}}b{{resolve:ssm-secure:y}}", c]`), resolve)
	if !tree.Equal(got, value(`["assm /x:2bssm-secure y", c]`)) {
		t.Errorf("got %s", got.JSON())
	}
}

func TestBindAndProcess(t *testing.T) {
	parsed := parse(t, `
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Parameters:
  Given: {Type: String, Default: x, AllowedValues: [a, x]}
  Previous: {Type: String, Default: x}
  Stored: {Type: "AWS::SSM::Parameter::Value<String>", Default: /name}
Resources:
  Fn::ForEach::L: [I, [!Ref Given, !Ref Previous, !Ref Stored, !Ref AWS::StackName], {"R&{I}": {Type: t}}]`)
	arguments := template.Arguments{
		Given:          template.Texts(map[string]string{"Given": "a"}),
		Previous:       template.Texts(map[string]string{"Given": "x", "Previous": "b"}),
		Pseudo:         template.PseudoParameters("aws", "r", "1", "shop", ""),
		ParameterStore: func(_ template.Parameter, name string) *tree.Node { return tree.String("at" + name) },
	}
	binding, err := parsed.Bind(arguments)
	if err != nil {
		t.Fatal(err)
	}
	processed, err := template.NewScope(parsed, binding.Values, world{}).Process(template.Macro{})
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(template.Keys(processed.Root.Get("Resources")), " "); got != "Ra Rb Ratname Rshop" || processed.Transforms() != nil {
		t.Errorf("got %s", processed.Root.JSON())
	}
	arguments.Given["Given"] = tree.String("c")
	if _, err := parsed.Bind(arguments); err == nil {
		t.Error("a value that is not allowed was bound")
	}
}

func TestLocate(t *testing.T) {
	inBucket := template.Location{Object: template.Object{Bucket: "my.b", Key: "a/c d.yaml"}}
	inRegion := template.Location{Object: template.Object{Bucket: "b", Key: "c", Region: "eu-west-1"}}
	for resource, want := range map[string]template.Location{
		`Properties: {TemplateURL: ./c.yaml}`:                                     {Path: "./c.yaml"},
		`Properties: {TemplateURL: "s3://my.b/a/c d.yaml"}`:                       inBucket,
		`Properties: {TemplateURL: "https://s3.amazonaws.com/my.b/a/c%20d.yaml"}`: inBucket,
		`Properties: {TemplateURL: "https://my.b.s3.amazonaws.com/a/c%20d.yaml"}`: inBucket,
		`Properties: {TemplateURL: "http://127.0.0.1:5000/my.b/a/c%20d.yaml"}`:    inBucket,
		`Properties: {TemplateURL: "https://b.s3-eu-west-1.amazonaws.com/c"}`:     inRegion,
		`Properties: {TemplateURL: "https://s3.eu-west-1.amazonaws.com/b/c"}`:     inRegion,
		`Properties: {TemplateURL: !Ref Secret}, Metadata: {"aws:asset:path": c}`: {Path: "c"},
		`Properties: {TemplateURL: !Ref Secret}`:                                  {},
		`Properties: {TemplateURL: "ftp://b/c"}`:                                  {},
	} {
		s := scope(t, "{R: {Type: AWS::CloudFormation::Stack, "+resource+"}}")
		got, err := s.Locate(s.Resource("R"))
		if got != want || (err != nil) != (want == template.Location{}) {
			t.Errorf("%s: got %+v, %v", resource, got, err)
		}
	}
}

func TestPartitionOf(t *testing.T) {
	for region, want := range map[string]template.Partition{
		"eu-west-1":      {Name: "aws", URLSuffix: "amazonaws.com"},
		"cn-north-1":     {Name: "aws-cn", URLSuffix: "amazonaws.com.cn"},
		"us-gov-west-1":  {Name: "aws-us-gov", URLSuffix: "amazonaws.com"},
		"eusc-de-east-1": {Name: "aws-eusc", URLSuffix: "amazonaws.eu"},
		"us-isob-east-1": {Name: "aws-iso-b", URLSuffix: "sc2s.sgov.gov"},
	} {
		suffix := template.PseudoParameters(want.Name, region, "1", "shop", "")["AWS::URLSuffix"].Text()
		if got := template.PartitionOf(region); got != want || suffix != want.URLSuffix {
			t.Errorf("%s: got %v and %s", region, got, suffix)
		}
	}
}
