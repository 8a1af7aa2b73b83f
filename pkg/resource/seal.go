package resource

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
)

// This file keeps a wait from those who may read the state machine's executions, or start one.
// With the response URL they could answer SUCCESS, and with an altered wait they could have the
// function do so, or raise any service. A seal is bound to the name of its execution, which Step
// Functions gives out only once, so that nobody can run a copy of it either.

const keyReadLimit = 10 * time.Second

var errBadSeal = errors.New("the execution's state is refused: it was altered, copied from another execution, or sealed under another key")

// pending is what a seal holds: a request that awaits its answer. The next release may open it.
type pending struct {
	Request cfn.Event // without its properties
	Wait    *wait
}

type sealingKey struct{ gcm cipher.AEAD }

// readKey keeps no copy, so that all of the function's instances agree when the secret gets a new value.
func (h *Handler) readKey(ctx context.Context) (sealingKey, error) {
	patience := awsclient.NewPatience(clock.Now(ctx), keyReadLimit, keyReadLimit)
	secret, err := h.aws.With(patience).Secret(ctx, h.options.SealingKey)
	if err != nil {
		return sealingKey{}, err
	}
	key := sha256.Sum256([]byte(secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return sealingKey{}, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return sealingKey{gcm}, err
}

func (k sealingKey) seal(execution string, p pending) ([]byte, error) {
	plain, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return k.gcm.Seal(nil, nil, plain, []byte(execution)), nil
}

func (k sealingKey) open(execution string, sealed []byte) (pending, error) {
	plain, err := k.gcm.Open(nil, nil, sealed, []byte(execution))
	if err != nil {
		return pending{}, errBadSeal
	}
	var p pending
	err = json.Unmarshal(plain, &p)
	return p, err
}
