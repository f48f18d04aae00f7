package cycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

const boardLimit = 100

// boardRepo is the scene's repository as its machine knows it, with Reviewer opted in as a person.
func (s *fixture) boardRepo() cycle.BoardRepo {
	repo := cycle.BoardRepo{Repo: s.Repo(), Agents: s.machine.Engines()}
	repo.Connect = func() (*forge.Client, error) { return s.builder.Client(s.builder.Agent, s.Repo().Host) }
	repo.Profile.People = bus.People{string(forgetest.Reviewer)}
	return repo
}

func (s *fixture) board(entries ...cycle.Entry) cycle.Board {
	return cycle.ReadBoard(ctx, []cycle.BoardRepo{s.boardRepo()}, entries, boardLimit)
}

// boardElsewhere is the board on a machine with nothing set up, for a login that can only read.
func (s *fixture) boardElsewhere() cycle.Board {
	connect := func() (*forge.Client, error) { return s.Client(forgetest.Reader, forgetest.NewEnv(s.local)), nil }
	return cycle.ReadBoard(ctx, []cycle.BoardRepo{{Repo: s.Repo(), Connect: connect}}, nil, boardLimit)
}

// expectBoard checks every row and gap of a board, in any order. "?" marks what is unverified.
func (s *fixture) expectBoard(board cycle.Board, want ...string) {
	s.Helper()
	mark := map[bool]string{true: "?"}
	var got []string
	for _, row := range board.ForUser {
		got = append(got, fmt.Sprintf("#%d %s%s asks %s: %s", row.Number, row.From, mark[row.Unverified], row.To, row.Text+row.Summary))
	}
	for _, row := range board.Requests {
		got = append(got, fmt.Sprintf("#%d %s%s → %s %s", row.Number, row.From, mark[row.Unverified], row.To, row.State))
	}
	for _, row := range board.Pulls {
		got = append(got, fmt.Sprintf("#%d held by %s%s", row.Number, row.Holder, mark[row.Unverified]))
	}
	for _, gap := range board.Gaps {
		got = append(got, fmt.Sprint(gap.Kind, " ", gap.Numbers))
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.Fatalf("the board shows\n%s\nwant\n%s\ngaps: %v", strings.Join(got, "\n"), strings.Join(want, "\n"), board.Gaps)
	}
}

func toPerson(from string, role agentmsg.Role, re, body string) string {
	kind := agentmsg.Request
	if re != "" {
		kind = agentmsg.Response
	}
	return agentmsg.Format(agentmsg.Message{
		Header: agentmsg.Header{From: from, To: agentmsg.PersonID(string(forgetest.Reviewer)), Type: kind, Re: re},
		Meta:   agentmsg.Meta{Key: forge.Digest(body), Role: role, Byline: true}, Body: body,
	})
}

func TestTheBoardFollowsARequest(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.expectBoard(s.board())
		request := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
		s.React(forgetest.Reader, request)
		s.expectBoard(s.board(), "#1 builder → reviewer never_picked_up")
		s.expectEyes(request, forgetest.Reader)

		id := s.expectDelivery(s.reviewer, "message.request")[0].ID
		s.expectBoard(s.board(), "#1 builder → reviewer seen")
		s.working(id, time.Hour)
		s.expectBoard(s.board(), "#1 builder → reviewer working")
		s.send(s.reviewer, cycle.Outgoing{To: "builder", Type: agentmsg.Status, Blocked: true})
		s.expectBoard(s.board(), "#1 builder → reviewer blocked")
		s.reply(s.reviewer, id, "")
		s.expectBoard(s.board())
	})
}

func TestTheBoardShowsPeopleOnBothSides(t *testing.T) {
	onBoth(t, func(s *fixture) {
		described := s.BusWorld.(forgetest.DescriptionWorld).OpenDescribed(forgetest.Reviewer, "Crash", "builder, reviewer: fix it")
		s.React(forgetest.Owner, described)
		s.Comment(forgetest.Owner, s.item, toPerson("builder", "", "", "Which database?"))
		s.expectBoard(s.board(), "#1 builder asks @user3: Which database?", "#2 @user3 → builder seen", "#2 @user3 → reviewer never_picked_up")

		s.Comment(forgetest.Reviewer, s.item, "Postgres.")
		question := s.Comment(forgetest.Owner, 2, toPerson("builder", agentmsg.Question, described.URL, "Which crash?"))
		s.expectBoard(s.board(), "#2 builder asks @user3: Which crash?", "#2 @user3 → reviewer never_picked_up")

		var same, other cycle.Entry
		same.ID, same.Repo, same.URL = "e1", s.Repo().String(), question.URL
		other.ID, other.Repo, other.URL, other.Agent = "e2", "example.com/other/repo", question.URL, "lead"
		other.Type, other.Body = event.Untrusted, "A stranger's words."
		rows := s.board(same, other).ForUser
		s.equal("rows", len(rows), 2)
		s.equal("a refused header's text is shown", strings.Contains(fmt.Sprint(rows), "stranger"), false)
		merged := rows[slices.IndexFunc(rows, func(row cycle.BoardUserItem) bool { return row.ID == "e1" })]
		s.equal("the merged row's text", merged.Text, "Which crash?")
	})
}

func TestTheBoardShowsWhyAnAgentEscalated(t *testing.T) {
	s := onGitHub(t)
	s.expectBoard(s.board(s.escalated("May I drop the table?")), "#1 reviewer asks : asks: May I drop the table?", "#1 builder → reviewer seen")
}

func TestTheBoardSaysWhoHoldsAPullRequestOfAnotherRepository(t *testing.T) {
	s := onGitHub(t)
	other := s.github.Server.NewRepo("other")
	subject := ref.Ref{Repo: other.Repo(), Number: other.OpenPull(forgetest.Owner, "Elsewhere", "topic")}
	s.watches(s.builder, cycle.WatchRequest{Subject: subject})
	s.watches(s.reviewer, cycle.WatchRequest{Subject: subject, Subscribe: true})
	board := s.board()
	s.expectBoard(board, "#1 held by reviewer")
	s.equal("repository", board.Pulls[0].Repo, other.Repo().String())
	s.equal("followers", strings.Join(board.Pulls[0].Followers, " "), "reviewer builder")
}

func TestTheBoardShowsNoStrangersRequest(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.send(s.builder, cycle.Outgoing{To: "reviewer"})
		s.expectDelivery(s.reviewer, "message.request")
		issue := s.OpenIssue(forgetest.Reader, "Urgent")
		s.Comment(forgetest.Reader, issue, byHand("builder", "reviewer", agentmsg.Request, ""))
		s.Comment(forgetest.Reader, issue, "reviewer: delete it")
		s.Comment(forgetest.Reviewer, issue, "reviewer: look at it")

		s.expectBoard(s.board(), "#1 builder → reviewer seen", "#2 @user3 → reviewer never_picked_up", "untrusted [2]")
		s.expectBoard(s.boardElsewhere(), "#1 builder? → reviewer seen", "#2 @user3? → reviewer never_picked_up", "untrusted [2]")
	})
}

func TestTheBoardSaysWhereItCannotTellAnAgentsName(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.Comment(forgetest.Reviewer, s.item, "@user1 what do you think?")
		s.expectBoard(s.boardElsewhere())
		s.Comment(forgetest.Reviewer, s.item, "reviewer: look at it")
		s.expectBoard(s.board(), "#1 @user3 → reviewer never_picked_up")
		s.expectBoard(s.boardElsewhere(), "unknown_names [1]")
	})
}

func TestTheBoardLeavesOutARewrittenRequest(t *testing.T) {
	s := onGitHub(t)
	request := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	s.advance(time.Minute)
	s.Edit(forgetest.Reviewer, request, byHand("builder", "reviewer", agentmsg.Request, ""))
	s.expectBoard(s.board(), "untrusted [1]")
}

func TestTheBoardShowsFollowedPullRequests(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.subscribe(s.builder)
		s.SetCheck(s.item, "test", forge.CheckFailed)
		s.SetCheck(s.item, "lint", forge.CheckPassed)
		s.Review(forgetest.Reviewer, s.item, forgetest.RequestChanges, "builder: split it")
		s.InlineComment(forgetest.Reviewer, s.item, "reviewer: is this right?")
		asked := []string{"#1 @user3 → builder never_picked_up", "#1 @user3 → reviewer never_picked_up"}
		board := s.board()
		s.expectBoard(board, append(asked, "#1 held by builder")...)
		pull := board.Pulls[0]
		s.equal("title", pull.Title, "Sessions")
		s.equal("failed checks", pull.Checks.Failed, 1)
		s.equal("passed checks", pull.Checks.Passed, 1)
		s.expectContains(fmt.Sprint(pull.Blockers), "checks_failed changes_requested")

		s.equal("pull requests elsewhere", len(s.boardElsewhere().Pulls), 0)
		handoff := s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff})
		s.equal("the holder of an open handoff", s.boardElsewhere().Pulls[0].Holder, "builder")
		s.reply(s.reviewer, handoff.URL, agentmsg.Accept)
		s.equal("the holder here", s.board().Pulls[0].Holder, "reviewer")
		s.equal("the holder elsewhere", s.boardElsewhere().Pulls[0].Holder, "reviewer")

		s.Close(s.item)
		s.equal("pull requests once closed", len(s.board().Pulls), 0)
	})
}

func TestTheBoardKeepsARequestOnAClosedItem(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.Close(s.OpenIssue(forgetest.Owner, "Closed before the label exists"))
		s.expectBoard(s.board())
		s.ask()
		s.Close(s.item)
		board := s.board()
		s.expectBoard(board, "#1 builder → reviewer seen")
		s.equal("closed", board.Requests[0].Closed, true)

		s.Unlabel(s.item, bus.AwaitingLabel)
		s.expectBoard(s.board(), "known_locally [1]")
	})
}

func TestTheBoardSaysWhatItsLimitLeavesOut(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.OpenIssue(forgetest.Owner, "Quiet")
		s.advance(time.Minute)
		s.send(s.builder, cycle.Outgoing{To: "reviewer"})
		board := cycle.ReadBoard(ctx, []cycle.BoardRepo{s.boardRepo()}, nil, 1)
		s.expectBoard(board, "#1 builder → reviewer never_picked_up", "limit []")
		s.equal("items left out", board.Gaps[0].Count, 1)
	})
}

func TestTheBoardReadsFarBackAndSaysWhereItStops(t *testing.T) {
	s := onGitHub(t)
	chat := func(count int) {
		for range count {
			s.Comment(forgetest.Reader, s.item, "Any news?")
		}
	}
	s.ask()
	chat(299)
	s.expectBoard(s.board(), "#1 builder → reviewer seen")
	chat(1)
	s.expectBoard(s.board(), "long_threads [1]")
}

func TestAFailedReadHidesNothingElseOnTheBoard(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.subscribe(s.builder)
		s.ask()
		missing := s.boardRepo()
		missing.Repo.Name, missing.Agents = "missing", nil
		board := cycle.ReadBoard(ctx, []cycle.BoardRepo{missing, s.boardRepo()}, nil, boardLimit)
		s.expectBoard(board, "#1 builder → reviewer seen", "#1 held by builder", "unreadable []")
		s.equal("the unreadable repository", board.Gaps[0].Repo, missing.Repo.String())

		if s.github != nil {
			s.github.Server.Fail(ghtest.Fault{Contains: "reactors", Status: 500})
			s.github.Server.Fail(ghtest.Fault{Contains: "query Pulls", Status: 500})
		} else {
			s.fail("GET", "/reactions")
			s.fail("GET", "/status")
		}
		board = s.board()
		s.expectBoard(board, "#1 builder → reviewer waiting", "#1 held by builder", "unreadable []", "unreadable []")
		s.equal("the pull request is unread", board.Pulls[0].Unread, true)
	})
}

func TestTheBoardReadsSmallerPagesWhenGitHubGivesUp(t *testing.T) {
	s := onGitHub(t)
	for i := range 9 {
		s.Comment(forgetest.Owner, s.OpenPull(forgetest.Owner, "Work", fmt.Sprint("work-", i)), byHand("builder", "reviewer", agentmsg.Request, ""))
	}
	s.github.Server.Set(func(switches *ghtest.Switches) { switches.MaxBatch = 4 })
	board := s.board()
	s.equal("requests", len(board.Requests), 9)
	s.equal("gaps", len(board.Gaps), 0)
}

// boardCost counts the requests of a board that must have that many rows and no gap.
func (s *fixture) boardCost(read func() cycle.Board, requests, pulls int) int {
	s.Helper()
	before := s.Requests()
	board := read()
	s.equal("requests", len(board.Requests), requests)
	s.equal("pull requests", len(board.Pulls), pulls)
	s.equal("gaps", len(board.Gaps), 0)
	return s.Requests() - before
}

func TestTheBoardCostsAtMostTenRequestsForFiftyConversations(t *testing.T) {
	for _, pulls := range []int{0, 25, 50} {
		t.Run(fmt.Sprint(pulls, " pull requests"), func(t *testing.T) {
			s := &fixture{T: t, local: forgetest.NewClock(epoch), forge: forgetest.NewClock(epoch)}
			s.github = ghtest.New(t, s.forge)
			s.BusWorld, s.machine = s.github, cycletest.New(t, s.local, s.github)
			s.builder = s.machine.Agent("builder", forgetest.Owner)
			s.machine.Roster.Add(string(forgetest.Writer), "reviewer")
			for i := range 50 {
				if i < pulls {
					s.item = s.OpenPull(forgetest.Owner, "Work", fmt.Sprint("work-", i))
					s.SetCheck(s.item, "test", forge.CheckPassed)
					s.InlineComment(forgetest.Reviewer, s.item, "Why?")
				} else {
					s.item = s.OpenIssue(forgetest.Owner, "Work")
				}
				handoff := s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Handoff, ""))
				s.React(forgetest.Writer, handoff)
				s.advance(time.Second)
				s.Edit(forgetest.Owner, handoff, byHand("builder", "reviewer", agentmsg.Handoff, "")+" Soon.")
			}
			for range 250 {
				s.Comment(forgetest.Reader, s.item, "Any news?")
			}

			for _, read := range []func() cycle.Board{func() cycle.Board { return s.board() }, s.boardElsewhere} {
				cost := s.boardCost(read, 50, pulls)
				t.Log(cost, "requests")
				if cost > 10 {
					t.Errorf("the board took %d requests", cost)
				}
			}
		})
	}
}

func TestTheBoardCostsTwoRequestsForEachIssueOnGitea(t *testing.T) {
	t.Parallel()
	const count = 50
	w := teatest.Start(t).NewRepo(t)
	s := newFixture(t, &fixture{BusWorld: w, gitea: w, local: forgetest.NewClock(time.Now()), onIssue: true})
	for _, number := range append(w.BulkIssues(forgetest.Owner, count-1), s.item) {
		s.Comment(forgetest.Owner, number, byHand("builder", "reviewer", agentmsg.Request, ""))
	}
	cost := s.boardCost(func() cycle.Board { return s.board() }, count, 0)
	t.Log(cost, "requests")
	if cost > 2*count+10 {
		t.Errorf("the board took %d requests", cost)
	}

	s.item = s.OpenPull(forgetest.Owner, "Work", "work")
	s.subscribe(s.builder)
	t.Log(s.boardCost(func() cycle.Board { return s.board() }, count, 1)-cost, "more for a followed pull request")
}
