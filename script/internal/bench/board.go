package main

import (
	"context"
	"fmt"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

// boardRequests counts what one board costs for 50 pull requests that each have a request, a check and a subscriber.
func boardRequests(b *bench) {
	const count = 50

	s := newSimulation(b)
	pulls := openPulls(s, count)
	a := s.machine.Agent(agentID, agentLogin, "max_subscriptions=50")
	subscribe(a, pulls...)
	for i, number := range pulls {
		s.SetCheck(number, "test", forge.CheckPending)
		request := s.Comment(peerLogin, number, message(agentID, "request", i))
		if i%2 == 0 {
			s.React(agentLogin, request)
		}
	}

	requestsBefore, chargedBefore := s.Requests(), s.Server.Charged()
	board := cycle.ReadBoard(context.Background(), []cycle.BoardRepo{{
		Repo: s.Repo(), Agents: []*cycle.Engine{a.Engine},
		Connect: func() (*forge.Client, error) { return a.Client(a.Agent, s.Repo().Host) },
	}}, nil, count)
	requests := s.Requests() - requestsBefore
	charged := s.Server.Charged() - chargedBefore

	if len(board.Requests) != count || len(board.Pulls) != count || len(board.Gaps) > 0 {
		b.Fatalf("the board has %d requests, %d pull requests and the gaps %v", len(board.Requests), len(board.Pulls), board.Gaps)
	}
	work := fmt.Sprint(count, " followed pull requests with an open request each")
	b.check(work, "at most 10", requests <= 10, "%d requests, %d points", requests, charged)
}
