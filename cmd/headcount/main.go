// Command headcount wires templates to Headcount, rehearses them, forecasts deploys and audits accounts.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set when a release is built.
var version string

type commands struct {
	Rehearse rehearseCommand `cmd:"" help:"Show what deploys do to a template's task counts, in a model of AWS."`
	Wire     wireCommand     `cmd:"" help:"Add Headcount's resources to templates, as the macro would."`
	Unwire   unwireCommand   `cmd:"" help:"Take Headcount out of templates, and leave each count out."`
	Plan     planCommand     `cmd:"" help:"Forecast what a deploy will do to a stack's services. Only reads."`
	Audit    auditCommand    `cmd:"" help:"Find the services in an account that the next deploy would shrink. Only reads."`

	Version kong.VersionFlag `help:"Print the version."`
}

var (
	// errAttention means that the command ran, and has reported something that needs action.
	errAttention   = errors.New("needs attention")
	errInterrupted = errors.New("interrupted")
)

const (
	statusFailed      = 1
	statusAttention   = 2
	statusInterrupted = 130 // as a shell reports Ctrl-C
)

func main() {
	err := run(os.Args[1:])
	clearProgress()
	if err == nil {
		return
	}
	if errors.Is(err, errAttention) {
		os.Exit(statusAttention)
	}
	say("headcount: %v", err)
	if errors.Is(err, errInterrupted) {
		os.Exit(statusInterrupted)
	}
	os.Exit(statusFailed)
}

func run(args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&commands{},
		kong.Name("headcount"),
		kong.Description("Keeps ECS task counts right through CloudFormation deploys."),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeOnce)),
		kong.Vars{"version": "headcount " + buildVersion()},
	)
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	return command.Run()
}

// decodeOnce reads the text of a flag. kong would keep only the last of several.
func decodeOnce(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("string", &text); err != nil {
		return err
	}
	if earlier := target.String(); earlier != "" && earlier != text {
		return fmt.Errorf("may be given only once, and is both %q and %q; run this command once for each", earlier, text)
	}
	target.SetString(text)
	return nil
}

func buildVersion() string {
	if version != "" {
		return version
	}
	info, found := debug.ReadBuildInfo()
	if !found {
		return ""
	}
	return info.Main.Version
}

// untilInterrupted runs work with a context that ends on Ctrl-C or SIGTERM. Outside it, and
// on a second signal, the process ends at once.
func untilInterrupted(work func(ctx context.Context) error) error {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	context.AfterFunc(ctx, restoreSignals)

	err := work(ctx)
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}
