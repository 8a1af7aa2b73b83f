package resource

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/headcount/headcount/pkg/clock"
)

const (
	uploadTimeout      = 4 * time.Second
	firstUploadPause   = 100 * time.Millisecond
	longestUploadPause = 2 * time.Second
)

// upload delivers an answer, with the same body on every try.
func (h *Handler) upload(ctx context.Context, r *request, answer response) error {
	end := r.budget.uploadEnd()
	ctx, cancel := context.WithTimeout(ctx, max(end.Sub(clock.Now(ctx)), uploadTimeout))
	defer cancel()
	body := answer.body()
	for pause := firstUploadPause; ; pause = min(2*pause, longestUploadPause) {
		err := h.put(ctx, r.ResponseURL, body)
		if err == nil {
			return nil
		}
		if !clock.Now(ctx).Add(pause).Before(end) {
			return undeliveredError(err)
		}
		if interrupted := clock.Sleep(ctx, pause); interrupted != nil {
			return undeliveredError(err)
		}
	}
}

func undeliveredError(err error) error {
	withURL, hasURL := errors.AsType[*url.Error](err)
	if hasURL {
		err = withURL.Err // the URL is a credential
	}
	return fmt.Errorf("cannot deliver the answer to CloudFormation: %w", err)
}

// put sends no Content-Type, which the URL's signature does not cover.
func (h *Handler) put(ctx context.Context, responseURL string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	put, err := http.NewRequestWithContext(ctx, http.MethodPut, responseURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := h.options.Uploader.Do(put)
	if err != nil {
		return err
	}
	_ = reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP status %d", reply.StatusCode)
	}
	return nil
}
