package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
)

// An effect is a write to the forge that follows from reading: a 👀 reaction or an update of labels. It is
// recorded first and carried out afterwards, so a crash can only repeat it, which is harmless.
const (
	maxEffectsAtOnce = 100
	maxQueuedEffects = 500
	maxAttempts      = 12
	// immediateAttempts is how many attempts are made in consecutive cycles, before backing off. An effect that
	// the forge refuses gets no more than these.
	immediateAttempts = 3
	longestRetry      = time.Hour
)

// queueReaction queues a 👀, and reports false if the queue is full.
func queueReaction(tx *store.Tx, comment forge.Ref) bool {
	if tx.Effects.Len() >= maxQueuedEffects {
		return false
	}
	tx.Effects.Put("eyes "+comment.Key(), store.Effect{Comment: &comment, Number: comment.Number})
	return true
}

func labelEffectKey(number int) string { return "labels " + store.ItemKey(number) }

// queueLabels queues an update of an item's labels.
func queueLabels(tx *store.Tx, number int) {
	tx.Effects.Put(labelEffectKey(number), store.Effect{Number: number})
}

// DueEffects lists the keys of the effects to try now, those tried least often first.
func DueEffects(v *store.View, now time.Time) (keys []string) {
	for key, effect := range v.Effects.All() {
		// No retry waits longer than longestRetry, so a longer wait means that the clock was set back.
		if wait := effect.After.Sub(now); wait <= 0 || wait > longestRetry {
			keys = append(keys, key)
		}
	}
	slices.SortStableFunc(keys, func(a, b string) int {
		return cmp.Compare(v.Effects.At(a).Attempts, v.Effects.At(b).Attempts)
	})
	return keys[:min(len(keys), maxEffectsAtOnce)]
}

// attempt is the result of trying an effect once.
type attempt struct {
	key string
	err error
	// labels is the agent's new label state for the item, if the attempt computed one.
	labels *store.LabelState
}

// RunEffects carries out the effects that are due, until the context ends. A failure is only a warning.
// outage says that reads are failing too, in which case failures do not count as attempts.
func (m *Messenger) RunEffects(ctx context.Context, outage bool) {
	if m.fetcher != nil {
		// The poll lock was free since the poll, so its threads may be out of date.
		clear(m.fetcher.items)
		clear(m.fetcher.threads)
		m.fetcher.timeout = nil // it may only have been an earlier caller's deadline
	}
	m.runEffects(ctx, outage, nil)
}

// runEffects is RunEffects with a shortcut. knownLabels gives, by item, a label that only needs adding, which
// saves reading the item's thread.
func (m *Messenger) runEffects(ctx context.Context, outage bool, knownLabels map[int]string) {
	due := DueEffects(m.view(), m.agent.Now())
	if len(due) == 0 || m.agent.Log.Err() != nil {
		return
	}
	if err := m.connect(ctx); err != nil {
		return
	}

	var attempts []attempt
	for _, key := range due {
		knownLabel := knownLabels[m.view().Effects.At(key).Number]
		result, what := m.tryEffect(ctx, key, knownLabel)

		if forge.Is(result.err, forge.NotFound) && !outage && knownLabel == "" {
			result.err = nil // there is nothing left to mark or label
		}
		if errors.Is(result.err, forge.ErrPartialAPI) && forge.Is(result.err, forge.RateLimited) {
			continue // it waits for a quota that the others do not need
		}
		if result.err != nil && (ctx.Err() != nil || forge.Is(result.err, forge.RateLimited)) {
			break
		}
		attempts = append(attempts, result)
		if result.err != nil {
			m.agent.Warn(fmt.Errorf("could not %s: %w", what, result.err))
		}
		if forge.Is(result.err, forge.Unavailable, forge.LoginNeeded) || result.err != nil && outage {
			break
		}
	}

	if len(attempts) > 0 {
		// A failure is kept in Log.Err, which the caller checks.
		_ = m.update(ctx, func(tx *store.Tx) {
			for _, result := range attempts {
				applyAttempt(tx, result, outage)
			}
		})
	}
}

// tryEffect adds a 👀 or updates an item's labels. what describes the action, for a warning.
func (m *Messenger) tryEffect(ctx context.Context, key, knownLabel string) (result attempt, what string) {
	effect := m.view().Effects.At(key)
	result = attempt{key: key}
	what = fmt.Sprintf("update the labels of #%d", effect.Number)
	switch {
	case effect.Comment != nil:
		what = "mark " + effect.Comment.URL
		result.err = m.fetcher.react(ctx, *effect.Comment)
	case knownLabel != "":
		result.err = m.fetcher.client.Bus.AddLabel(ctx, m.fetcher.repo, effect.Number, knownLabel)
	default:
		result.labels, result.err = m.syncLabels(ctx, effect.Number)
	}
	return result, what
}

// applyAttempt removes an effect that succeeded or has run out of attempts, and schedules a retry for any
// other.
func applyAttempt(tx *store.Tx, result attempt, outage bool) {
	effect := tx.Effects.At(result.key)
	itemKey := store.ItemKey(effect.Number)
	if result.err == nil {
		tx.Effects.Delete(result.key)
		if result.labels != nil && tx.Labels.Has(itemKey) {
			tx.Labels.Put(itemKey, *result.labels)
		}
		return
	}
	if outage {
		return
	}

	effect.Attempts++
	refused := !forge.Is(result.err, forge.Unavailable, forge.LoginNeeded)
	if effect.Attempts >= maxAttempts || refused && effect.Attempts >= immediateAttempts {
		tx.Effects.Delete(result.key)
		if effect.Comment == nil && tx.Labels.Has(itemKey) {
			tx.Labels.Edit(itemKey, func(labels *store.LabelState) { labels.Denied = refused })
		}
		return
	}
	if effect.Attempts >= immediateAttempts {
		effect.After = tx.Now.Add(forge.Backoff(effect.Attempts-immediateAttempts+1, time.Minute, longestRetry))
	}

	tx.Effects.Put(result.key, effect)
}
