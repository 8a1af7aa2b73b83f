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
)

// BenchmarkColdUpdate times the built function from exec to its answer to an ordinary update.
// With 100 ms on each AWS call, the time shows how many calls are made in a row.
func BenchmarkColdUpdate(b *testing.B) {
	for _, latency := range []time.Duration{0, 100 * time.Millisecond} {
		b.Run(fmt.Sprint("latency-", latency), func(b *testing.B) {
			shop := runningShop(b, must(os.ReadFile("testdata/shop.yaml")))
			aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(latency)
				shop.ServeHTTP(w, r)
			}))
			defer aws.Close()
			url, answers := inbox(b)
			var pending atomic.Bool
			runtimeAPI := httptest.NewServer(oneEvent(&pending, updateRequest(url, "shop", `{"PropagateTags": "SERVICE"}`)))
			defer runtimeAPI.Close()
			path := binary(b, "resource")
			peakKB := 0
			for b.Loop() {
				pending.Store(true)
				function := exec.Command(path)
				function.Env = append(awsEnvironment(aws.URL), "AWS_LAMBDA_RUNTIME_API="+runtimeAPI.Listener.Addr().String())
				if err := function.Start(); err != nil {
					b.Fatal(err)
				}
				answer := <-answers
				b.StopTimer()
				status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", function.Process.Pid)))
				peakKB = max(peakKB, must(strconv.Atoi(string(peakResident.FindSubmatch(status)[1]))))
				_ = function.Process.Kill()
				_ = function.Wait()
				shop.Sleep(time.Second)
				if answer.Data["DesiredCount"] != "100" {
					b.Fatalf("got %+v", answer)
				}
				runtimeAPI.CloseClientConnections()
				b.StartTimer()
			}
			b.ReportMetric(float64(peakKB)/1024, "peak-MB")
		})
	}
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// oneEvent is as much of Lambda's runtime API as one invocation needs.
func oneEvent(pending *atomic.Bool, event string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/next") || !pending.Swap(false) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", fmt.Sprint(time.Now().Add(15*time.Minute).UnixMilli()))
		_, _ = io.WriteString(w, event)
	}
}
