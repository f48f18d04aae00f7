package cycle

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// chunkSize is about how many comments are checked with the forge together. A
// catch-up that is cut short keeps the chunks that it finished.
const chunkSize = 200

// takeIn turns the comments that arrived, and the threads that are to be read
// again, into events. Trouble with one item never holds up another.
func (p *busPoll) takeIn(ctx context.Context, arrivals map[int][]bus.Sighting) {
	numbers := slices.Collect(maps.Keys(arrivals))
	for key := range p.rescans.rows {
		numbers = append(numbers, itemNumber(key))
	}
	slices.Sort(numbers)
	var chunk []*reading
	var notices []bus.Notice
	size := 0
	flush := func() {
		notices, chunk, size = append(notices, p.absorbChunk(ctx, chunk)...), nil, 0
	}
	for _, number := range slices.Compact(numbers) {
		r, err := p.gather(ctx, number, arrivals[number])
		switch {
		case forge.Is(err, forge.NotFound) && !p.justPosted(arrivals[number]):
			p.rescans.drop(itemKey(number)) // deleted or transferred
		case forge.Is(err, forge.NotFound):
			p.hold(arrivals[number])
		case err != nil:
			p.hold(arrivals[number])
			p.problems = append(p.problems, fmt.Errorf("#%d: %w", number, err))
		default:
			if chunk, size = append(chunk, r), size+len(r.sightings); size >= chunkSize {
				flush()
			}
		}
	}
	flush()
	p.publish(ctx, notices, slices.Sorted(maps.Keys(p.touched))...)
}

// justPosted reports whether an item may be missing only because reads lag.
func (p *busPoll) justPosted(sightings []bus.Sighting) bool {
	return slices.ContainsFunc(sightings, func(seen bus.Sighting) bool {
		return p.forgeNow.Sub(seen.Comment.UpdatedAt) < p.Profile.Overlap
	})
}

func (p *busPoll) absorbChunk(ctx context.Context, chunk []*reading) []bus.Notice {
	err := p.inspect(ctx, chunk)
	p.problems = append(p.problems, err)
	var notices []bus.Notice
	for _, r := range chunk {
		if err != nil || r.doubtful(p) {
			p.hold(r.sightings)
			continue
		}
		if p.hold(r.unverified); len(r.unverified) == 0 {
			p.rescans.drop(itemKey(r.number))
		} else if !p.justPosted(r.unverified) {
			p.problems = append(p.problems, fmt.Errorf("#%d: the forge lists %s but does not say who wrote it; the next cycle asks again", r.number, r.unverified[0].Comment.URL))
		}
		notices = append(notices, p.route(r)...)
		p.touched[r.number] = p.touched[r.number] || len(r.sightings) > 0
	}
	return notices
}

// doubtful reports whether a request that bears the agent's 👀 may have its
// answer in a feed that could not be read.
func (r *reading) doubtful(p *busPoll) bool {
	partial := slices.ContainsFunc(p.reads(), func(f *feedRead) bool { return f != p.list && f.err != nil })
	return partial && !r.whole && slices.ContainsFunc(r.sightings, func(seen bus.Sighting) bool { return seen.Marked && seen.Message.Type.Asks() })
}

// gather decides which of an item's comments count, and adds the rest of the
// thread where they cannot be judged without it.
func (p *busPoll) gather(ctx context.Context, number int, arrived []bus.Sighting) (*reading, error) {
	known := p.thread(number)
	rescan, rescanning := p.rescans.get(itemKey(number))
	r := &reading{number: number}
	if arrived = p.self.Relevant(known, arrived); len(arrived) == 0 && !rescanning {
		return r, nil
	}
	if _, ok := p.items.get(itemKey(number)); !ok {
		item, err := p.item(ctx, number)
		if err != nil {
			return nil, err
		}
		p.observe(item)
		rescan, rescanning = p.rescans.get(itemKey(number))
	}
	counts := p.listener(number, known)
	r.closed = !p.items.at(itemKey(number)).Open
	r.sightings = slices.DeleteFunc(slices.Clone(arrived), func(seen bus.Sighting) bool { return !counts(seen.Comment) })
	if !rescanning && !slices.ContainsFunc(r.sightings, p.predatesFeeds) {
		return r, nil
	}
	comments, err := p.comments(ctx, number)
	if err != nil {
		return nil, err
	}
	if rescan.Recover {
		r.floor = rescan.Since
	}
	r.addThread(p.session, comments, func(seen bus.Sighting) bool {
		c := seen.Comment
		wanted := !c.UpdatedAt.Before(rescan.Since) && (!rescan.Quiet || seen.Verdict == bus.Trusted)
		owed := seen.Message.Type.Asks() || seen.Message.Role == agentmsg.Question
		return rescanning && counts(c) && (wanted || rescan.Recover && seen.Verdict == bus.Trusted && owed)
	})
	return r, nil
}

// listener tells which comments count on an item: all on one that is watched or
// that holds an open request of the agent's, and the last words on a closed one.
func (p *busPoll) listener(number int, known bus.Thread) func(forge.Comment) bool {
	row := p.items.at(itemKey(number))
	all := row.watched() || row.InScope && p.closing[number] || known.Holds(p.Agent.ID)
	return func(c forge.Comment) bool {
		// A response that was first read as context has already settled its request.
		m, read := known.Get(c.Key())
		return all || row.InScope && c.CreatedAt.Before(row.LastWords) || read && !m.Routed && m.Type == agentmsg.Response
	}
}

// predatesFeeds reports whether a request is old enough for its answers to have
// gone by already, as one is that comes again because it was edited.
func (p *busPoll) predatesFeeds(seen bus.Sighting) bool {
	_, since := p.commentsSince()
	_, known := p.messages.get(seen.Comment.Key())
	return !known && seen.Verdict == bus.Trusted && seen.Message.Type.Asks() && seen.Comment.CreatedAt.Before(since)
}
