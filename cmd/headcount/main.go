// Command headcount wires templates to Headcount, rehearses them, and forecasts deploys.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// version is set when a release is built.
var version string

type commands struct {
	Rehearse rehearseCommand `cmd:"" help:"Show what deploys do to a template's task counts, in a model of AWS."`
	Wire     wireCommand     `cmd:"" help:"Add Headcount's resources to templates, as the macro would."`
	Unwire   unwireCommand   `cmd:"" help:"Take Headcount out of templates, and leave each count out."`
	Plan     planCommand     `cmd:"" help:"Forecast what a deploy will do to a stack's services. Only reads."`

	Version kong.VersionFlag `help:"Print the version."`
}

// errAttention is exit status 2: the command ran, and has reported something that needs action.
var errAttention = errors.New("needs attention")

func main() {
	parser := kong.Must(&commands{}, kong.Name("headcount"), kong.Vars{"version": "headcount " + buildVersion()},
		kong.Description("Keeps ECS task counts right through CloudFormation deploys."))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err == nil {
		err = command.Run()
	}
	switch {
	case errors.Is(err, errAttention):
		os.Exit(2)
	case err != nil:
		say("headcount: %v", err)
		os.Exit(1)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// show writes a result. All else goes through say, to standard error.
func show(text string) error {
	_, err := io.WriteString(os.Stdout, text)
	return err
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
