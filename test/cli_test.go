package test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestCLI(t *testing.T) {
	t.Parallel()
	shop := must(os.ReadFile("testdata/shop.yaml"))
	path := filepath.Dir(binary(t, "headcount")) + string(os.PathListSeparator) + os.Getenv("PATH")
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		server := httptest.NewServer(runningShop(t, shop))
		env.Defer(server.Close)
		for _, variable := range append(awsEnvironment(server.URL), "PATH="+path, "DOCS="+must(filepath.Abs("../docs"))) {
			name, value, _ := strings.Cut(variable, "=")
			env.Setenv(name, value)
		}
		return os.WriteFile(filepath.Join(env.WorkDir, "shop.yaml"), shop, 0o600)
	}})
}
