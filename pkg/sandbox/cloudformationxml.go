package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// queryResult is the result of any CloudFormation call; each fills in its own fields.
type queryResult struct {
	StackID                string     `xml:"StackId,omitempty"`
	Stacks                 []stackXML `xml:"Stacks>member"`
	StackResourceDetail    *resourceXML
	StackResourceSummaries []resourceXML `xml:"StackResourceSummaries>member"`
	StackEvents            []resourceXML `xml:"StackEvents>member"`
	Exports                []exportXML   `xml:"Exports>member"`
	TemplateBody           string        `xml:",omitempty"`
	NextToken              string        `xml:",omitempty"`
}

type stackXML struct {
	StackID         string `xml:"StackId"`
	StackName       string
	StackStatus     string
	DetailedStatus  string `xml:",omitempty"`
	CreationTime    string
	LastUpdatedTime string         `xml:",omitempty"`
	Parameters      []parameterXML `xml:"Parameters>member"`
	Tags            []tagXML       `xml:"Tags>member"`
}

// resourceXML serves for a resource's summary, its detail and its events.
type resourceXML struct {
	EventID              string `xml:"EventId,omitempty"`
	StackID              string `xml:"StackId,omitempty"`
	StackName            string `xml:",omitempty"`
	LogicalResourceID    string `xml:"LogicalResourceId"`
	PhysicalResourceID   string `xml:"PhysicalResourceId,omitempty"`
	ResourceType         string
	ResourceStatus       string
	DetailedStatus       string `xml:",omitempty"`
	ResourceStatusReason string `xml:",omitempty"`
	ResourceProperties   string `xml:",omitempty"`
	Timestamp            string `xml:",omitempty"`
	LastUpdatedTimestamp string `xml:",omitempty"`
}

type parameterXML struct {
	ParameterKey   string
	ParameterValue string
	ResolvedValue  string `xml:",omitempty"`
}

type tagXML struct{ Key, Value string }

type exportXML struct{ Name, Value string }

// timestamp has CloudFormation's precision. A time that is not set is left out.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

func (st *stack) xml() stackXML {
	return stackXML{
		StackID:         st.id,
		StackName:       st.name,
		StackStatus:     st.status,
		DetailedStatus:  st.detailedStatus,
		CreationTime:    timestamp(st.created),
		LastUpdatedTime: timestamp(st.updated),
		Parameters:      st.definition.parametersXML(),
		Tags:            st.definition.tagsXML(),
	}
}

func (def *definition) parametersXML() []parameterXML {
	var parameters []parameterXML
	for _, p := range def.template.Parameters() {
		value := def.parameters[p.Name]
		if p.Secret() {
			value = "****"
		}
		parameters = append(parameters, parameterXML{ParameterKey: p.Name, ParameterValue: value, ResolvedValue: def.resolved[p.Name]})
	}
	return parameters
}

func (def *definition) tagsXML() []tagXML {
	var tags []tagXML
	for _, key := range slices.Sorted(maps.Keys(def.tags)) {
		tags = append(tags, tagXML{Key: key, Value: def.tags[key]})
	}
	return tags
}

func (r *resource) xml() resourceXML {
	return resourceXML{
		LogicalResourceID:    r.id,
		PhysicalResourceID:   r.physicalID,
		ResourceType:         r.kind,
		ResourceStatus:       r.status,
		ResourceStatusReason: r.reason,
	}
}

func (r *resource) summaryXML() resourceXML {
	summary := r.xml()
	summary.LastUpdatedTimestamp = timestamp(r.updated)
	return summary
}

func (st *stack) eventXML(position int) resourceXML {
	e := st.events.at(position)
	out := e.xml()
	out.EventID = fmt.Sprintf("event-%d", position)
	out.StackID = st.id
	out.StackName = st.name
	out.DetailedStatus = e.detailedStatus
	out.Timestamp = timestamp(e.updated)
	if e.properties != nil {
		out.ResourceProperties = string(e.properties.JSON())
	}
	return out
}
