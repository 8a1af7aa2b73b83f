package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
)

// BenchmarkColdUpdate times the built function from exec to its answer to an ordinary update.
// With 100 ms on each AWS call, the time shows how many calls are made in a row.
func BenchmarkColdUpdate(b *testing.B) {
	for _, latency := range []time.Duration{0, 100 * time.Millisecond} {
		b.Run(fmt.Sprint("latency-", latency), func(b *testing.B) {
			shop := runningShop(b, must(os.ReadFile("testdata/shop.yaml")))
			url, answers := inbox(b)
			event := updateRequest(url, "shop", `{"PropagateTags": "SERVICE"}`)
			coldStarts(b, "resource", shop, slowly(b, shop, latency), event, func(<-chan string) {
				if answer := <-answers; answer.Data["DesiredCount"] != "100" {
					b.Fatalf("got %+v", answer)
				}
			})
		})
	}
}

// BenchmarkColdGate does the same for the gate, on a change set that gives 100 services a new image.
func BenchmarkColdGate(b *testing.B) {
	shop := runningShop(b, []byte(manyServices(100, "shop:1")))
	url := slowly(b, shop, 50*time.Millisecond)
	coldStarts(b, "gate", shop, url, hookRequest(shop, url, manyServices(100, "shop:2")), func(replies <-chan string) {
		if reply := <-replies; !strings.Contains(reply, "from 100 to 2") {
			b.Fatal(reply)
		}
	})
}

func slowly(b *testing.B, aws *sandbox.Sandbox, latency time.Duration) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		aws.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// coldStarts runs a function again and again, each time until await returns.
func coldStarts(b *testing.B, name string, aws *sandbox.Sandbox, url, event string, await func(replies <-chan string)) {
	var pending atomic.Bool
	replies := make(chan string, 1)
	runtimeAPI := httptest.NewServer(oneEvent(&pending, event, replies))
	defer runtimeAPI.Close()
	path := binary(b, name)
	peakKB := 0
	var cpu time.Duration
	for b.Loop() {
		pending.Store(true)
		function := exec.CommandContext(b.Context(), path)
		function.Env = append(awsEnvironment(url), "AWS_LAMBDA_RUNTIME_API="+runtimeAPI.Listener.Addr().String())
		if err := function.Start(); err != nil {
			b.Fatal(err)
		}
		await(replies)
		b.StopTimer()
		status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", function.Process.Pid)))
		peakKB = max(peakKB, must(strconv.Atoi(string(peakResident.FindSubmatch(status)[1]))))
		_ = function.Process.Kill()
		_ = function.Wait()
		cpu += function.ProcessState.UserTime() + function.ProcessState.SystemTime()
		aws.Sleep(time.Minute) // refills ECS's burst
		runtimeAPI.CloseClientConnections()
		b.StartTimer()
	}
	b.ReportMetric(float64(peakKB)/1024, "peak-MB")
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// oneEvent is as much of Lambda's runtime API as one invocation needs.
func oneEvent(pending *atomic.Bool, event string, replies chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/next") || !pending.Swap(false) {
			reply, _ := io.ReadAll(r.Body)
			if len(reply) > 0 && len(replies) == 0 {
				replies <- string(reply)
			}
			<-r.Context().Done()
			return
		}
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", fmt.Sprint(time.Now().Add(15*time.Minute).UnixMilli()))
		_, _ = io.WriteString(w, event)
	}
}
