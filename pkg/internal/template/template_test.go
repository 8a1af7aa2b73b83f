package template_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/internal/tree"
)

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
		if got := string(s.Eval(testkit.Value(expression)).JSON()); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
	growing := strings.Repeat(`{Fn::Sub: ["${a}${a}${a}${a}${a}${a}${a}${a}", {a: `, 7) + "x" + strings.Repeat("}]}", 7)
	for _, expression := range []string{growing, `!Select [2, !Ref List]`, `!FindInMap [M, dev, N]`, `!If [Typo, 1, 2]`, `!If [Loop, 1, 2]`, `!Join [a, b]`} {
		if unknowns := template.Unknowns(s.Eval(testkit.Value(expression))); len(unknowns) != 1 || unknowns[0].Kind != template.Invalid {
			t.Errorf("%s: got %v", expression, unknowns)
		}
	}
}

func TestCompare(t *testing.T) {
	s, same, differs := scope(t, "{}"), template.Difference{}, template.Difference{Certain: true}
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
		{`!Ref Secret`, `x`, template.Difference{Doubt: "secret"}},
		{`!Ref Shaky`, `!Ref Shaky`, template.Difference{Doubt: "shaky"}},
		{`{}`, `{a: !If [Hidden, 1, !Ref AWS::NoValue]}`, template.Difference{Doubt: "secret"}},
	} {
		if got := template.Compare(s.Eval(testkit.Value(c.before)), s.Eval(testkit.Value(c.after))); got != c.want {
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
	if err != nil || len(expanded.Resources) != 2 || !tree.Equal(expanded.Resource("Rbc").Properties, testkit.Value(`{p: b-c, q: !GetAtt Qbc.Arn}`)) {
		t.Errorf("got %s, %v", expanded.Root.JSON(), err)
	}
	if _, err := scope(t, `{"Fn::ForEach::L": [I, !Ref Secret, {}]}`).ExpandLoops(); err == nil {
		t.Error("a loop over an unknown must fail")
	}
}
