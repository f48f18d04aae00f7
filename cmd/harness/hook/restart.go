package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
)

// inputVariable carries a waiter's input to the new binary after an upgrade, since its stdin has been read.
const inputVariable = "GH_MONITOR_WAITER_INPUT"

// savedInput returns the environment entry that gives the new binary this waiter's input.
func (w *waiter) savedInput() string {
	saved, _ := json.Marshal(struct {
		Event    string `json:"hook_event_name"`
		Session  string `json:"session_id"`
		Dir      string `json:"cwd"`
		Confirms bool   `json:"confirms"`
	}{Event: "Stop", Session: w.input.session, Dir: w.input.dir, Confirms: w.input.confirms})
	return inputVariable + "=" + string(saved)
}

// resumedInput returns the input that an older binary has saved, if any, followed by stdin.
func resumedInput(stdin io.Reader) io.Reader {
	saved := os.Getenv(inputVariable)
	_ = os.Unsetenv(inputVariable) // it is not for the programs that this one runs
	return io.MultiReader(strings.NewReader(saved), stdin)
}

// reportEnd tells the user that the waiter cannot go on, and returns that as an error. It uses the user's
// inbox, because a harness shows nothing of a waiter that ends without a wake.
func (w *waiter) reportEnd(ctx context.Context, cause error) error {
	err := fmt.Errorf("%w, so the session of %s is not woken until its next turn; "+
		"if gh-monitor has moved, run `gh monitor setup %s` again", cause, w.engine.Agent.ID, w.session.Harness)
	if load, _ := w.engine.Workload(); !w.engine.Agent.Derived() || !load.Idle() {
		key := fmt.Sprint("waiter ended ", w.input.session, os.Getpid())
		_ = w.engine.WarnUser(ctx, key, err.Error()) // stderr has it too
	}
	return err
}
