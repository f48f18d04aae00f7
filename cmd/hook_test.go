package cmd

import (
	"context"
	"strings"
	"testing"
)

func TestAHookThatPanicsOrIsCancelledDoesNotExitTwo(t *testing.T) {
	if err := neverTwo(func() error { panic("a bug") }); err == nil || codeOf(err) != exitFailure || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("a panic gives %v", err)
	}
	if err := neverTwo(func() error { return context.Canceled }); err != nil {
		t.Errorf("a cancellation gives %v", err)
	}
}
