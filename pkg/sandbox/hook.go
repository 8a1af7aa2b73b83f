package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// hookBucket holds the payloads of a hook's requests.
const hookBucket = "hook-payloads"

// Hook is a Lambda Hook on stacks and change sets. The switches after Warn are what AWS does not document.
type Hook struct {
	Function Function
	Warn     bool // its failure mode is WARN rather than FAIL

	RunsInRollback       bool
	RunsForNestedStacks  bool
	SkipsSameTemplate    bool // it does not run when only tags or parameters change
	SeesOldTemplate      bool // in GetTemplate, during an update
	SeesOldParameters    bool // and tags, in DescribeStacks
	SeesChangeSetUnready bool // one that is being made lists no changes yet
}

// SetHook installs the account's hook. The zero Hook is none.
func (s *Sandbox) SetHook(h Hook) {
	defer s.lock()()
	s.hook = h
}

// runStackHook returns the hook's refusal, if there is one. replaced is the definition that the stack is leaving, or nil.
func (o *operation) runStackHook(point string, replaced *definition) error {
	h := o.hook
	isSkipped := h.Function == nil || (o.stack.parent != nil && !h.RunsForNestedStacks)
	if isSkipped {
		return nil
	}
	payload := tree.Pair("template", tree.String(string(o.stack.definition.original)))
	if replaced != nil {
		if h.SkipsSameTemplate && string(replaced.original) == string(o.stack.definition.original) {
			return nil
		}
		payload = payload.With("previousTemplate", tree.String(string(replaced.original)))
	}
	o.stack.beforeHook = replaced
	defer func() { o.stack.beforeHook = nil }()
	changeSetID := ""
	if o.executes != nil && o.stack.parent == nil && !o.rollingBack() {
		changeSetID = o.executes.id
	}
	return o.invokeHook(o.stack, changeSetID, "STACK", point, payload)
}

func (s *Sandbox) runChangeSetHook(set *changeSet) error {
	if s.hook.Function == nil {
		return nil
	}
	// A hook is told of the changes in other words than DescribeChangeSet's.
	actions := map[string]string{"Add": "CREATE", "Import": "CREATE", "Modify": "UPDATE", "Remove": "DELETE"}
	var changed []*tree.Node
	for _, listed := range set.changes {
		changed = append(changed, tree.Pair("logicalResourceId", tree.String(listed.LogicalResourceID)).With("action", tree.String(actions[listed.Action])))
	}
	payload := tree.Pair("template", tree.String(string(set.definition.original))).With("changedResources", tree.NewList(changed...))
	set.isUnready = s.hook.SeesChangeSetUnready
	defer func() { set.isUnready = false }()
	return s.invokeHook(set.stack, set.id, "CHANGE_SET", "CREATE", payload)
}

// invokeHook takes a function that fails, or does not echo the token, for a refusal.
func (s *Sandbox) invokeHook(st *stack, changeSetID, target, point string, payload *tree.Node) error {
	token := s.unique("hook")
	s.objects["s3://"+hookBucket+"/"+token] = payload.JSON()
	data := tree.Pair("targetType", tree.String(target)).
		With("payload", tree.String("http://127.0.0.1/"+hookBucket+"/"+token+"?X-Amz-Signature=secret"))
	request := tree.Pair("clientRequestToken", tree.String(token)).
		With("stackId", tree.String(st.id)).
		With("actionInvocationPoint", tree.String(point+"_PRE_PROVISION")).
		With("requestData", data)
	if changeSetID != "" {
		request = request.With("changeSetId", tree.String(changeSetID))
	}

	h := s.hook
	var answer struct{ HookStatus, ClientRequestToken, Message string }
	var err error
	s.unlocked(func() {
		var reply []byte
		reply, err = h.Function.Invoke(context.Background(), request.JSON())
		if err == nil {
			err = json.Unmarshal(reply, &answer)
		}
	})
	isPassed := err == nil && answer.HookStatus == "SUCCESS" && answer.ClientRequestToken == token
	if isPassed || h.Warn {
		return nil
	}
	return fmt.Errorf("the hook failed: %s", strings.TrimSpace(answer.Message))
}

// shown returns the definition that an API gives, which inside a hook may be the one that the stack is leaving.
func (st *stack) shown(isOld bool) *definition {
	if isOld && st.beforeHook != nil {
		return st.beforeHook
	}
	return st.definition
}
