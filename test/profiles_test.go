package test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
)

const auditWithProfiles = "AWS_CONFIG_FILE=config headcount audit"

var signature = regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)/`)

// organisation serves each request from the sandbox of its key and region, as "dev us-east-1". Any other key has expired.
type organisation map[string]*sandbox.Sandbox

func (o organisation) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	signed := signature.FindStringSubmatch(r.Header.Get("Authorization"))
	aws := o[signed[1]+" "+signed[2]]
	if aws == nil {
		http.Error(w, "<ErrorResponse><Error><Code>ExpiredToken</Code></Error></ErrorResponse>", http.StatusForbidden)
		return
	}
	aws.ServeHTTP(w, r)
}

func newOrganisation(t *testing.T) organisation {
	running := func(account, region, stack string, count int) *sandbox.Sandbox {
		aws := sandbox.New(sandbox.Options{AccountID: account, Region: region})
		result, err := aws.Deploy(sandbox.Deployment{Stack: stack, Template: must(os.ReadFile("testdata/shop.yaml"))})
		if !result.Succeeded() {
			t.Fatal(result, err)
		}
		web, _ := aws.Service(stack, "Web")
		aws.Scale(web, count)
		return aws
	}
	return organisation{
		"dev us-east-1":  running("111111111111", "us-east-1", "trial", 2),
		"prod us-east-1": running("222222222222", "us-east-1", "shop", 100),
		"prod eu-west-1": running("222222222222", "eu-west-1", "shop", 50),
	}
}

func withProfiles(t *testing.T, aws http.Handler) *shell {
	profile := func(name, key, region string) string {
		return fmt.Sprintf("[profile %s]\naws_access_key_id = %s\naws_secret_access_key = test\nregion = %s\n", name, key, region)
	}
	s := onSandbox(t, aws)
	s.write("config", profile("dev", "dev", "us-east-1")+profile("prod", "prod", "us-east-1")+
		profile("admin", "prod", "us-east-1")+profile("europe", "prod", "eu-west-1")+profile("old", "old", "us-east-1")+
		"[profile signed-out]\ncredential_process = false\n")
	return s
}

func TestAuditOfSeveralProfiles(t *testing.T) {
	t.Parallel()
	s := withProfiles(t, newOrganisation(t))
	expectLines(t, s.exits(2, auditWithProfiles+" --profile dev --profile prod"),
		"ACCOUNT STACK SERVICE", "222222222222 shop Web fixed 2-100 100 2 2 111111111111 trial Web",
		"222222222222 shop Web: error count-reset", "would shrink 1 of 2 services", "Provider in 111111111111 us-east-1: installed")
	expectLines(t, s.exits(2, auditWithProfiles+" --profile dev --profile prod --json"),
		`"account": "111111111111", "region": "us-east-1", "stack": "trial"`, `"account": "222222222222", "region": "us-east-1", "provider"`)
	expectLines(t, s.exits(2, auditWithProfiles+" --profile dev --profile prod --stack shop"), "would shrink 1 of 1 service")
	expectLines(t, s.exits(1, auditWithProfiles+" --profile dev --profile prod --stack shpo"), `no root stack matches "shpo"`)
	expectLines(t, s.exits(1, auditWithProfiles+" --profile dev --profile pord"), "profile pord:")
}

func TestAuditCountsASharedAccountOnce(t *testing.T) {
	t.Parallel()
	s := withProfiles(t, newOrganisation(t))
	out := s.exits(2, auditWithProfiles+" --profile prod --profile admin")
	expectLines(t, out, "would shrink 1 of 1 service, by 98 tasks")
	if strings.Contains(out, "ACCOUNT") {
		t.Errorf("one account needs no column:\n%s", out)
	}
	expectLines(t, s.exits(2, "env -u AWS_REGION -u AWS_DEFAULT_REGION "+auditWithProfiles+" --profile prod --profile europe"), "would shrink 2 of 2 services, by 146 tasks")
}

func TestAuditGoesOnPastAnExpiredProfile(t *testing.T) {
	t.Parallel()
	s := withProfiles(t, newOrganisation(t))
	s.exits(0, auditWithProfiles+" --profile dev")
	expectLines(t, s.exits(2, auditWithProfiles+" --profile old --profile dev --profile signed-out"),
		"111111111111 trial Web", "credentials of profile old", "ExpiredToken", "credentials of profile signed-out", "The audit is incomplete, with 2 gaps")
	expectLines(t, s.exits(2, auditWithProfiles+" --profile old --profile dev --stack shop"), "credentials of profile old")
	expectLines(t, s.exits(2, auditWithProfiles+" --profile old --profile signed-out --json"), `"regions": []`)
}

func TestAuditReadsProfilesInParallel(t *testing.T) {
	t.Parallel()
	accounts := newOrganisation(t)
	// Each of these calls is answered only once the other profile has made it too.
	meetings := map[string]chan struct{}{"GetCallerIdentity": make(chan struct{}), "ListClusters": make(chan struct{})}
	var met sync.Map
	s := withProfiles(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		for action, meeting := range meetings {
			if !strings.Contains(r.Header.Get("X-Amz-Target")+string(body), action) {
				continue
			}
			select {
			case meeting <- struct{}{}:
			case <-meeting:
				met.Store(action, true)
			case <-time.After(8 * time.Second):
			}
		}
		accounts.ServeHTTP(w, r)
	}))
	s.exits(2, auditWithProfiles+" --profile dev --profile prod")
	for action := range meetings {
		if _, ok := met.Load(action); !ok {
			t.Errorf("the profiles took turns at %s", action)
		}
	}
}
