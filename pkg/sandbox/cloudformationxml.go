package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/headcount/headcount/pkg/cfn/template"
)

// queryResult is the result of any CloudFormation call; each fills in its own fields.
type queryResult struct {
	ID                     string        `xml:"Id,omitempty"`
	StackID                string        `xml:"StackId,omitempty"`
	Stacks                 []stackXML    `xml:"Stacks>member"`
	StackSummaries         []stackXML    `xml:"StackSummaries>member"`
	StackResources         []resourceXML `xml:"StackResources>member"`
	StackResourceDetail    *resourceXML
	StackResourceSummaries []resourceXML `xml:"StackResourceSummaries>member"`
	StackEvents            []resourceXML `xml:"StackEvents>member"`
	Exports                []exportXML   `xml:"Exports>member"`
	Imports                []string      `xml:"Imports>member"`
	TemplateBody           string        `xml:",omitempty"`
	Schema                 string        `xml:",omitempty"`
	ProvisioningType       string        `xml:",omitempty"`
	NextToken              string        `xml:",omitempty"`
	*changeSetXML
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
	Outputs         []outputXML    `xml:"Outputs>member"`
	ParentID        string         `xml:"ParentId,omitempty"`
	RootID          string         `xml:"RootId,omitempty"`
}

type changeSetXML struct {
	ChangeSetID         string `xml:"ChangeSetId"`
	ChangeSetName       string
	ParentChangeSetID   string `xml:"ParentChangeSetId,omitempty"`
	RootChangeSetID     string `xml:"RootChangeSetId,omitempty"`
	StackName           string
	CreationTime        string
	Status              string
	StatusReason        string `xml:",omitempty"`
	ExecutionStatus     string
	IncludeNestedStacks bool
	DeploymentConfig    *deploymentConfigXML
	DeploymentMode      string         `xml:",omitempty"`
	Parameters          []parameterXML `xml:"Parameters>member"`
	Tags                []tagXML       `xml:"Tags>member"`
	Changes             []changeXML    `xml:"Changes>member"`
}

type deploymentConfigXML struct {
	Mode            string
	DisableRollback *bool
}

type changeXML struct {
	Type           string
	ResourceChange resourceChangeXML
}

type resourceChangeXML struct {
	Action             string
	LogicalResourceID  string `xml:"LogicalResourceId"`
	PhysicalResourceID string `xml:"PhysicalResourceId,omitempty"`
	ResourceType       string
	Replacement        string       `xml:",omitempty"`
	ChangeSetID        string       `xml:"ChangeSetId,omitempty"`
	Details            []detailXML  `xml:"Details>member"`
	Ignored            []ignoredXML `xml:"ResourceDriftIgnoredAttributes>member"`
}

type detailXML struct {
	Attribute     string `xml:"Target>Attribute"`
	Name          string `xml:"Target>Name"`
	Evaluation    string
	ChangeSource  string
	CausingEntity string `xml:",omitempty"`
}

type ignoredXML struct{ Path, Reason string }

type outputXML struct {
	OutputKey   string
	OutputValue string
	ExportName  string `xml:",omitempty"`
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
	HookType             string `xml:",omitempty"`
	Timestamp            string `xml:",omitempty"`
	LastUpdatedTimestamp string `xml:",omitempty"`
}

type parameterXML struct {
	ParameterKey   string
	ParameterValue string
	ResolvedValue  string `xml:",omitempty"`
}

type tagXML struct{ Key, Value string }

type exportXML struct {
	Name             string
	Value            string
	ExportingStackID string `xml:"ExportingStackId,omitempty"`
}

// timestamp has CloudFormation's precision. A time that is not set is left out.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

func (st *stack) summaryXML() stackXML {
	summary := stackXML{
		StackID:         st.id,
		StackName:       st.name,
		StackStatus:     st.reportedStatus(),
		DetailedStatus:  st.detailedStatus,
		CreationTime:    timestamp(st.created),
		LastUpdatedTime: timestamp(st.updated),
	}
	if st.parent != nil {
		summary.ParentID = st.parent.id
		summary.RootID = st.root().id
	}
	return summary
}

func (st *stack) xml(def *definition) stackXML {
	described := st.summaryXML()
	if def == nil {
		return described
	}
	described.Parameters = def.parametersXML()
	described.Tags = def.tagsXML()
	for _, out := range st.outputs {
		described.Outputs = append(described.Outputs, outputXML{OutputKey: out.key, OutputValue: out.value, ExportName: out.exportName})
	}
	return described
}

func (def *definition) parametersXML() []parameterXML {
	var parameters []parameterXML
	for _, p := range def.template.Parameters() {
		value := def.binding.Texts[p.Name].Text()
		if p.Secret() {
			value = "****"
		}
		parameters = append(parameters, parameterXML{ParameterKey: p.Name, ParameterValue: value, ResolvedValue: def.binding.Stored[p.Name].Text()})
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
		ResourceType:         r.reportedType(),
		ResourceStatus:       r.status,
		ResourceStatusReason: r.reason,
	}
}

func (r *resource) summaryXML() resourceXML {
	summary := r.xml()
	summary.LastUpdatedTimestamp = timestamp(r.updated)
	return summary
}

func (st *stack) stampedXML(r *resource) resourceXML {
	out := r.xml()
	out.StackID = st.id
	out.StackName = st.name
	out.Timestamp = timestamp(r.updated)
	return out
}

func (st *stack) eventXML(position int) resourceXML {
	e := st.events.at(position)
	out := st.stampedXML(&e.resource)
	out.EventID = fmt.Sprintf("event-%d", position)
	out.DetailedStatus = e.detailedStatus
	out.HookType = e.hookType
	if e.properties != nil {
		out.ResourceProperties = string(e.properties.JSON())
	}
	return out
}

func (r *resource) changeXML(action string) resourceChangeXML {
	return resourceChangeXML{Action: action, LogicalResourceID: r.id, PhysicalResourceID: r.physicalID, ResourceType: r.reportedType()}
}

// reportedType has SAM's nested application as what SAM makes of it.
func (r *resource) reportedType() string {
	if template.IsNested(r.kind) {
		return template.StackType
	}
	return r.kind
}
