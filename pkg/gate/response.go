package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/report"
)

const (
	// maxMessage is in bytes. CloudFormation keeps 1,024 characters, with words of its own among them.
	maxMessage = 900
	ellipsis   = "..."
)

type response struct {
	HookStatus         string       `json:"hookStatus"`
	ErrorCode          string       `json:"errorCode,omitempty"`
	Message            string       `json:"message"`
	ClientRequestToken string       `json:"clientRequestToken"`
	Annotations        []annotation `json:"annotations,omitempty"`
}

type annotation struct {
	AnnotationName string `json:"annotationName"`
	Status         string `json:"status"`
	StatusMessage  string `json:"statusMessage"`
	SeverityLevel  string `json:"severityLevel"`
}

func passed(reason string) response {
	return response{HookStatus: "SUCCESS", Message: fit("Headcount let the deploy pass: "+reason, maxMessage)}
}

// verdict refuses a deploy that has a finding which nobody has accepted.
func verdict(all []report.Finding, r request) response {
	isGap := func(f report.Finding) bool { return f.Code == report.NotExamined }
	blocking := slices.DeleteFunc(slices.Clone(all), func(f report.Finding) bool { return isGap(f) || f.Accepted })
	gaps := slices.DeleteFunc(slices.Clone(all), func(f report.Finding) bool { return !isGap(f) })

	answer := passed("it takes no tasks or scaling from an ECS service")
	switch {
	case len(blocking) > 0:
		answer = response{HookStatus: "FAILED", ErrorCode: "NonCompliant", Message: summary("Headcount: ", blocking)}
	case len(gaps) > 0:
		answer.Message = summary("Headcount let the deploy pass, but something was not checked: ", gaps)
	case len(all) > 0:
		answer = passed("the template accepts " + report.Plural(len(all), "finding"))
	case r.ChangeSetID == "":
		answer.Message += ", unless through a parameter or a stack tag, which only a change set shows to a hook"
	}
	for _, f := range all {
		answer.Annotations = append(answer.Annotations, annotate(f))
	}
	return answer
}

// annotate gives each finding whole, since the CDK shows the annotations in place of the message.
func annotate(f report.Finding) annotation {
	note := annotation{AnnotationName: f.Code, Status: "FAILED", StatusMessage: fit(sentence(f), maxMessage), SeverityLevel: "HIGH"}
	if f.Accepted || f.Code == report.NotExamined {
		note.Status = "SKIPPED"
		note.SeverityLevel = "INFORMATIONAL"
	}
	return note
}

func sentence(f report.Finding) string { return strings.TrimPrefix(f.Subject+": "+f.Message, ": ") }

// summary gives the first finding whole, and names as many of the others as fit.
func summary(start string, findings []report.Finding) string {
	first := start + sentence(findings[0])
	if len(findings) == 1 {
		return fit(first, maxMessage)
	}
	var others []string
	for _, f := range findings[1:] {
		others = append(others, strings.TrimSpace(f.Subject+" "+f.Code))
	}
	more := fit(fmt.Sprintf(". And %d more: %s", len(others), strings.Join(others, ", ")), maxMessage/5)
	return fit(first, maxMessage-len(more)) + more
}

// fit makes text one printable line. It cuts from the middle, since a finding ends in how to accept it.
func fit(text string, limit int) string {
	text = report.OneLine(text)
	if len(text) <= limit {
		return text
	}
	half := (limit - len(ellipsis)) / 2
	return strings.ToValidUTF8(text[:half]+ellipsis+text[len(text)-half:], "")
}
