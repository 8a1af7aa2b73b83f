package snapshot_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestSettleRunsAgainUntilNothingIsLacking(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.SetSSMValue("/pointer", "/count")
	a.SetSSMValue("/count", "7")
	reader := snapshot.NewReader(a.Config(), nil)
	snap, err := reader.Read(t.Context(), "absent")
	if err != nil {
		t.Fatal(err)
	}
	var count awsclient.SSMEntry
	var runs []error
	err = reader.Settle(t.Context(), snap, func() error {
		pointer, err := snap.ParameterStore.Get("/pointer")
		if err == nil {
			count, err = snap.ParameterStore.Get(pointer.Value)
		}
		runs = append(runs, err)
		return err
	})
	if err != nil || count.Value != "7" || len(runs) != 3 || !errors.Is(runs[1], snapshot.ErrNotRead) {
		t.Errorf("got %q and %v, in the runs %v", count.Value, err, runs)
	}
}

func TestWhereAChildsTemplateIs(t *testing.T) {
	object := template.Object{Bucket: "b", Key: "child"}
	file := snapshot.Source{Location: template.Location{Path: "app/root.yaml"}}
	uploaded := snapshot.Source{Location: template.Location{Object: template.Object{Bucket: "b", Key: "root"}}}
	for name, c := range map[string]struct {
		parent snapshot.Source
		named  template.Location
		want   string // "" for an error
	}{
		"beside a file":           {file, template.Location{Path: "child.yaml"}, filepath.Join("app", "child.yaml")},
		"in S3":                   {file, template.Location{Object: object}, "s3://b/child"},
		"a CDK asset":             {file, template.Location{Path: "child.json", Object: object}, filepath.Join("app", "child.json")},
		"one whose parent is not": {uploaded, template.Location{Path: "child.json", Object: object}, "s3://b/child"},
		"a file beside no folder": {uploaded, template.Location{Path: "child.yaml"}, ""},
	} {
		source, err := c.parent.Child(c.named)
		if (err != nil) != (c.want == "") || (err == nil && source.String() != c.want) {
			t.Errorf("%s: got %s, %v", name, source, err)
		}
	}
}

func TestWhichClustersAProviderMayRead(t *testing.T) {
	limited := snapshot.Provider{Clusters: []string{"prod", "team-*"}}
	for cluster, want := range map[string]bool{"prod": true, "team-a": true, "production": false} {
		if limited.Allows(cluster) != want || !(snapshot.Provider{}).Allows(cluster) {
			t.Errorf("%s: want %t", cluster, want)
		}
	}
}
