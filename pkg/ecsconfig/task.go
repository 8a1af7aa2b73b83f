package ecsconfig

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Task is what tells a task definition from others.
type Task struct {
	Family     *tree.Node
	Containers []Container // those that are not plainly sidecars
}

// Container is what tells a container from others. Command has the entry point before it, and is nil where none is stated.
type Container struct{ Image, Command *tree.Node }

// commonSidecar matches the repositories of agents and proxies. They are often marked essential,
// and nothing else in a task definition tells them from the application.
var commonSidecar = regexp.MustCompile(`\b(xray|otel|opentelemetry|envoy|datadog|newrelic|dynatrace|cloudwatch-agent|fluent-bit|fluentd)\b`)

// TaskOf reads the properties of a task definition.
func TaskOf(definition *tree.Node) Task {
	var essential []Container
	for _, container := range definition.Get("ContainerDefinitions").Items() {
		isOptional := strings.EqualFold(container.Get("Essential").Text(), "false")
		routesLogs := container.Get("FirelensConfiguration").Kind() == tree.Map
		if !isOptional && !routesLogs {
			essential = append(essential, Container{template.At(container, "Image"), commandOf(container)})
		}
	}
	own := slices.DeleteFunc(slices.Clone(essential), func(c Container) bool { return shows(Repository(c.Image), commonSidecar) })
	if len(own) == 0 {
		own = essential // the agent or proxy is the service
	}
	return Task{Family: definition.Get("Family"), Containers: own}
}

// commandOf takes an entry point alone for no command, since the image's own then follows it.
func commandOf(container *tree.Node) *tree.Node {
	command := container.Get("Command")
	if !template.Known(command) {
		return command
	}
	if len(command.Items()) == 0 {
		return nil
	}
	return tree.NewList(slices.Concat(container.Get("EntryPoint").Items(), command.Items())...)
}

// Repository returns what an image's versions have in common.
func Repository(image *tree.Node) *tree.Node {
	pieces := template.Split(template.Split(image, "@")[0], ":")
	last := len(pieces) - 1
	isTag := last > 0 && len(template.Split(pieces[last], "/")) == 1 // and no registry's port
	if isTag {
		pieces = pieces[:last]
	}
	repository := pieces[0]
	for _, piece := range pieces[1:] {
		repository = template.Concat(repository, tree.String(":"), piece)
	}
	return repository
}

// shows reports whether a pattern matches a known stretch of a text.
func shows(text *tree.Node, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(template.Parts(text), func(part *tree.Node) bool { return pattern.MatchString(part.Text()) })
}
