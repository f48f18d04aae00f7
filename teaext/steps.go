package teaext

import (
	"encoding/json"
	"time"

	"gh-monitor/cycle/forge"
)

// resumeState is how far a read in steps has got. Its JSON is the Batch's Resume. The zero value is the start.
type resumeState struct {
	// Began is the forge's clock at the first step.
	Began time.Time `json:"began"`
	// Rows counts the rows of the steps so far.
	Rows int `json:"rows,omitzero"`

	// Window and Page are the place in the list, and Listed is set at its end.
	Window window       `json:"window,omitzero"`
	Page   pagePosition `json:"page,omitzero"`
	Listed bool         `json:"listed,omitzero"`

	// Reviews are still to be read for what was listed.
	Reviews []reviewFetch `json:"reviews,omitempty"`
}

// parseResumeState decodes a Resume. A damaged one starts the read again, which loses nothing.
func parseResumeState(resume string) *resumeState {
	var state resumeState
	if err := json.Unmarshal([]byte(resume), &state); err != nil {
		return &resumeState{}
	}
	return &state
}

// setBegan records the forge's clock, if this is the read's first response.
func (s *resumeState) setBegan(now time.Time) {
	if s.Began.IsZero() {
		s.Began = now
	}
}

// stepBatch returns a step's rows, with a Resume unless the read has ended. It also reports progress.
func stepBatch[T any](c *client, noun string, state *resumeState, rows []T) (forge.Batch[T], error) {
	batch := forge.Batch[T]{Rows: rows, Now: state.Began}
	if state.Listed && len(state.Reviews) == 0 {
		return batch, nil
	}

	state.Rows += len(rows)
	if c.env.Progress != nil {
		c.env.Progress(noun, state.Rows)
	}
	resume, err := json.Marshal(state)
	batch.Resume = string(resume)
	return batch, err
}
