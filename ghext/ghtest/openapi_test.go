package ghtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gh-monitor/cycle/forge/forgetest"
)

// populateRepo makes something for every route to show, and returns what fills in a
// route's template.
func populateRepo(s fixture) (fill func(template string) string) {
	rules := Rules{Checks: []string{"test"}, Approvals: 1, UpToDate: true}
	s.Protect(rules)
	s.SetRuleset(rules)
	s.OpenPull(writer, "A change", "topic")
	s.OpenForkPull(reader, "From a fork", "topic")
	s.Close(s.OpenIssue("helper[bot]", "A question"))
	s.Label(1, "agent/blocked")
	s.Label(1, "bug")
	s.Commit("proposed", "new.txt", "text")
	comment, inline := s.Comment(writer, 1, "one"), s.InlineComment(reviewer, 1, "two")
	s.React(owner, comment)
	s.React(owner, inline)
	s.React(owner, s.Description(1))
	s.InlineReply(writer, inline, "three")
	s.Hide(s.Comment("departed", 1, "four"))
	s.Server.DeleteAccount("departed")
	s.DraftComment(reviewer, 1, "five")
	s.Review(owner, 1, forgetest.Approve, "six")
	s.SetStatus(1, "deploy", "pending", "")
	run := s.StartRun(RunSpec{Pull: 1, Jobs: []string{"test", "lint"}})
	job := run.SetJob(Job{Name: "test", Conclusion: failure, Annotations: []string{"broken"}, Steps: []Step{{Name: "go test", Conclusion: failure}}})
	run.SetJob(Job{Name: "deploy", Status: "waiting"})
	s.Release("v1.0.0", map[string][]byte{"tool": []byte("binary")})
	// An inactive hook still gets its ping, so it needs somewhere to go.
	hook := s.expect(http.StatusCreated, "POST ~/hooks", `{"active":false,"config":{"url":"`+receiver(s.t, nil)+`"}}`).field("id")
	return strings.NewReplacer(
		repoTemplate, "~", "{issue_number}", "1", "{pull_number}", "1", "{comment_id}", fmt.Sprint(comment.ID), "{name}", "agent%2Fblocked",
		"{username}", string(writer),
		"{path}", "README.md", "{branch}", "main", "{ref}", "topic", "{check_run_id}", fmt.Sprint(job), "{job_id}", fmt.Sprint(job),
		"{workflow_id}", "ci.yml", "{run_id}", fmt.Sprint(run.ID), "{attempt_number}", "1", "{hook_id}", hook, "{tag}", "v1.0.0",
		"{asset_id}", s.get("~/releases/latest").field("assets.0.id"), "{review_id}", fmt.Sprint(s.LastReview(owner, 1).ID),
	).Replace
}

func TestEveryRouteFitsOpenAPI(t *testing.T) {
	for _, r := range routes {
		t.Run(r.method+" "+r.template, func(t *testing.T) {
			s := newFixture(t)
			s.Server.MustValidateREST()
			target := populateRepo(s)(r.template)
			body := map[string]string{
				"issues": `{"title":"t"}`, "reactions": `{"content":"heart"}`, "labels": ifElse(target == "~/labels", `{"name":"new"}`, `{"labels":["new"]}`),
				"hooks":    `{"events":["*"],"config":{"url":"` + receiver(t, nil) + `/2","secret":"s","content_type":"json"}}`,
				"pulls":    `{"title":"t","head":"proposed","base":"main"}`,
				"comments": ifElse(strings.HasPrefix(target, "~/pulls"), `{"body":"text","commit_id":"`+s.Head(1)+`","path":"topic.txt"}`, ""),
			}[target[strings.LastIndex(target, "/")+1:]]
			a, err := s.try(r.method+" "+target, ifElse(body == "", `{"body":"text"}`, body))
			if err != nil || a.status >= http.StatusBadRequest || a.body == "[]" || a.field("total_count") == "0" {
				t.Errorf("got %d %s (%v), want a reply with something in it", a.status, a.body, err)
			}
		})
	}
}

func TestOtherShapesFitOpenAPI(t *testing.T) {
	s := newFixture(t)
	s.Server.MustValidateREST()
	populateRepo(s)
	s.Server.Set(func(sw *Switches) { sw.GhostIsNull = true })
	s.Merge(1)
	for _, target := range []string{"~/issues?state=all", "~/pulls?state=all", "~/pulls/1", "~/pulls/2", "~/issues/comments", "~/contents/", "~/branches/topic"} {
		s.asUser(reviewer).get(target)
	}
	s.expect(http.StatusUnprocessableEntity, "POST ~/issues/1/comments", `{"body":""}`)
	s.expect(http.StatusNotFound, "GET ~/issues/99", "")
}

func TestOpenAPICheckCanFail(t *testing.T) {
	s := newFixture(t)
	s.Server.MustValidateREST()
	s.OpenPull(writer, "t", "topic")
	s.SetCheckRun(1, "ci", Job{Name: "test", Conclusion: "splendid"})
	s.get("~/commits/topic/check-runs")
	s.expect(http.StatusCreated, "POST ~/labels", `{"NAME":"taken although misspelt"}`)
	problems := s.Server.TakeProblems()
	if len(problems) != 2 {
		t.Fatalf("got %q, want two problems", problems)
	}
	contains(t, problems[0], "conclusion")
	contains(t, problems[1], "in the request")
}

func TestShapesAgreeWithRecordings(t *testing.T) {
	dir := forgetest.Reference(t, "GH_MONITOR_TEST_RECORDED")
	s := newFixture(t)
	fill := populateRepo(s)
	s.DraftComment(reviewer, 2, "pending")
	for file, target := range map[string]string{
		"issue": "~/issues/3", "issue-comments": "~/issues/1/comments", "review-comments": "~/pulls/1/comments", "pull": "~/pulls/1",
		"reactions": "~/pulls/comments/{comment_id}/reactions", "reviews-pending": "~/pulls/2/reviews",
		"run": "~/actions/runs/{run_id}", "runs": "~/actions/runs", "jobs": "~/actions/runs/{run_id}/jobs",
	} {
		data, err := os.ReadFile(filepath.Join(dir, file+".json"))
		if err != nil {
			t.Fatal(err)
		}
		var recorded, ours any
		if json.Unmarshal(data, &recorded) != nil || json.Unmarshal([]byte(s.asUser(reviewer).get(fill(target)).body), &ours) != nil {
			t.Fatalf("%s is not JSON", file)
		}
		compareShapes(t, file, recorded, ours)
	}
}

// compareShapes wants every recorded key, with the same type unless one is null.
func compareShapes(t *testing.T, path string, recorded, ours any) {
	if recorded == nil || ours == nil {
		return
	}
	if fmt.Sprintf("%T", recorded) != fmt.Sprintf("%T", ours) {
		t.Errorf("%s is a %T, and was recorded as a %T", path, ours, recorded)
		return
	}
	switch recorded := recorded.(type) {
	case []any:
		if rows := ours.([]any); len(recorded) > 0 && len(rows) > 0 {
			compareShapes(t, path+"[]", recorded[0], rows[0])
		}
	case map[string]any:
		for key, value := range recorded {
			mine, found := ours.(map[string]any)[key]
			if !found {
				t.Errorf("%s lacks %s", path, key)
			}
			compareShapes(t, path+"."+key, value, mine)
		}
	}
}
