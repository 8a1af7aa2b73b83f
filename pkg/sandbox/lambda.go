package sandbox

import (
	"context"
	"time"
)

const lambdaTimeout = 15 * time.Minute

// lambdaQueue holds the account to Options.LambdaConcurrency.
type lambdaQueue struct {
	running int
	waiting []signal // the longest first
}

// invokeProvider delivers an event as Lambda does: when a slot is free, and twice more after an error.
func (s *Sandbox) invokeProvider(payload []byte) {
	err := s.invokeOnce(payload)
	for _, pause := range []time.Duration{time.Minute, 2 * time.Minute} {
		if err == nil {
			return
		}
		s.Sleep(pause)
		err = s.invokeOnce(payload)
	}
}

func (s *Sandbox) invokeOnce(payload []byte) error {
	provider := s.takeLambdaSlot()
	defer s.freeLambdaSlot()
	if provider == nil {
		return nil // removed since the request was sent
	}
	ctx := context.WithValue(context.Background(), providerRole{}, providerRole{})
	ctx, cancel := context.WithTimeout(ctx, lambdaTimeout)
	defer cancel()
	_, err := provider.Invoke(ctx, payload)
	return err
}

// takeLambdaSlot waits for a slot, and returns the provider as it is installed by then.
func (s *Sandbox) takeLambdaSlot() Function {
	defer s.lock()()
	limit := s.options.LambdaConcurrency
	if limit <= 0 || s.lambda.running < limit {
		s.lambda.running++
		return s.provider
	}
	turn := s.clock.newSignal()
	s.lambda.waiting = append(s.lambda.waiting, turn)
	s.await(turn, forever)
	return s.provider
}

// freeLambdaSlot passes the slot to the invocation that has waited longest.
func (s *Sandbox) freeLambdaSlot() {
	defer s.lock()()
	if len(s.lambda.waiting) == 0 {
		s.lambda.running--
		return
	}
	s.lambda.waiting[0].fire()
	s.lambda.waiting = s.lambda.waiting[1:]
}
