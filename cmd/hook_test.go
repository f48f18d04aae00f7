package cmd

import (
	"context"
	"strings"
	"testing"
)

func TestAHookThatPanicsOrIsCancelledDoesNotExitTwo(t *testing.T) {
	err := withoutExitCodeTwo(func() error { panic("a bug") })
	if err == nil || exitCodeFor(err) != exitFailure || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("a panic gives %v", err)
	}
	if err := withoutExitCodeTwo(func() error { return context.Canceled }); err != nil {
		t.Errorf("a cancellation gives %v", err)
	}
}
