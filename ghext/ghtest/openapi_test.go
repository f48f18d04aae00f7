package ghtest

import (
	"encoding/json"
	"errors"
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
func populateRepo(f fixture) (fill func(template string) string) {
	rules := Rules{Checks: []string{"test"}, Approvals: 1, UpToDate: true}
	f.Protect(rules)
	f.SetRuleset(rules)
	f.OpenPull(writer, "A change", "topic")
	f.OpenForkPull(reader, "From a fork", "topic")
	f.Close(f.OpenIssue("helper[bot]", "A question"))
	f.Label(1, "agent/blocked")
	f.Label(1, "bug")
	f.Commit("proposed", "new.txt", "text")
	comment := f.Comment(writer, 1, "one")
	inline := f.InlineComment(reviewer, 1, "two")
	f.React(owner, comment)
	f.React(owner, inline)
	f.React(owner, f.Description(1))
	f.InlineReply(writer, inline, "three")
	f.Hide(f.Comment("departed", 1, "four"))
	f.Server.DeleteAccount("departed")
	f.DraftComment(reviewer, 1, "five")
	f.Review(owner, 1, forgetest.Approve, "six")
	f.SetStatus(1, "deploy", "pending", "")
	run := f.StartRun(RunSpec{Pull: 1, Jobs: []string{"test", "lint"}})
	job := run.SetJob(Job{
		Name:        "test",
		Conclusion:  failure,
		Annotations: []string{"broken"},
		Steps:       []Step{{Name: "go test", Conclusion: failure}},
	})

	run.SetJob(Job{Name: "deploy", Status: "waiting"})
	f.Release("v1.0.0", map[string][]byte{"tool": []byte("binary")})
	// An inactive hook still gets its ping, so it needs somewhere to go.
	hookBody := `{"active":false,"config":{"url":"` + receiver(f.t, nil) + `"}}`
	hook := f.expect(http.StatusCreated, "POST ~/hooks", hookBody).field("id")
	return strings.NewReplacer(
		repoTemplate, "~",
		"{issue_number}", "1",
		"{pull_number}", "1",
		"{comment_id}", fmt.Sprint(comment.ID),
		"{name}", "agent%2Fblocked",
		"{username}", string(writer),
		"{path}", "README.md",
		"{branch}", "main",
		"{ref}", "topic",
		"{check_run_id}", fmt.Sprint(job),
		"{job_id}", fmt.Sprint(job),
		"{workflow_id}", "ci.yml",
		"{run_id}", fmt.Sprint(run.ID),
		"{attempt_number}", "1",
		"{hook_id}", hook,
		"{tag}", "v1.0.0",
		"{asset_id}", f.get("~/releases/latest").field("assets.0.id"),
		"{review_id}", fmt.Sprint(f.LastReview(owner, 1).ID),
	).Replace
}

func TestEveryRouteFitsOpenAPI(t *testing.T) {
	for _, r := range routes {
		t.Run(r.method+" "+r.template, func(t *testing.T) {
			f := newFixture(t)
			f.Server.MustValidateREST()
			target := populateRepo(f)(r.template)
			body := map[string]string{
				"issues":    `{"title":"t"}`,
				"reactions": `{"content":"heart"}`,
				"labels":    ifElse(target == "~/labels", `{"name":"new"}`, `{"labels":["new"]}`),
				"hooks":     `{"events":["*"],"config":{"url":"` + receiver(t, nil) + `/2","secret":"s","content_type":"json"}}`,
				"pulls":     `{"title":"t","head":"proposed","base":"main"}`,
				"comments":  ifElse(strings.HasPrefix(target, "~/pulls"), `{"body":"text","commit_id":"`+f.Head(1)+`","path":"topic.txt"}`, ""),
			}[target[strings.LastIndex(target, "/")+1:]]
			res, err := f.try(r.method+" "+target, ifElse(body == "", `{"body":"text"}`, body))
			empty := res.body == "[]" || res.field("total_count") == "0"
			if err != nil || res.status >= http.StatusBadRequest || empty {
				t.Errorf("got %d %s (%v), want a reply with something in it", res.status, res.body, err)
			}
		})
	}
}

func TestOtherShapesFitOpenAPI(t *testing.T) {
	f := newFixture(t)
	f.Server.MustValidateREST()
	populateRepo(f)
	f.Server.Set(func(sw *Switches) { sw.GhostIsNull = true })
	f.Merge(1)
	for _, target := range []string{
		"~/issues?state=all", "~/pulls?state=all", "~/pulls/1", "~/pulls/2",
		"~/issues/comments", "~/contents/", "~/branches/topic",
	} {
		f.asUser(reviewer).get(target)
	}
	f.expect(http.StatusUnprocessableEntity, "POST ~/issues/1/comments", `{"body":""}`)
	f.expect(http.StatusNotFound, "GET ~/issues/99", "")
}

func TestOpenAPICheckCanFail(t *testing.T) {
	f := newFixture(t)
	f.Server.MustValidateREST()
	f.OpenPull(writer, "t", "topic")
	f.SetCheckRun(1, "ci", Job{Name: "test", Conclusion: "splendid"})
	f.get("~/commits/topic/check-runs")
	f.expect(http.StatusCreated, "POST ~/labels", `{"NAME":"taken although misspelt"}`)
	problems := f.Server.TakeProblems()
	if len(problems) != 2 {
		t.Fatalf("got %q, want two problems", problems)
	}
	contains(t, problems[0], "conclusion")
	contains(t, problems[1], "in the request")
}

func TestShapesAgreeWithRecordings(t *testing.T) {
	dir := forgetest.Reference(t, "GH_MONITOR_TEST_RECORDED")
	f := newFixture(t)
	fill := populateRepo(f)
	f.DraftComment(reviewer, 2, "pending")
	for file, target := range map[string]string{
		"issue":           "~/issues/3",
		"issue-comments":  "~/issues/1/comments",
		"review-comments": "~/pulls/1/comments",
		"pull":            "~/pulls/1",
		"reactions":       "~/pulls/comments/{comment_id}/reactions",
		"reviews-pending": "~/pulls/2/reviews",
		"run":             "~/actions/runs/{run_id}",
		"runs":            "~/actions/runs",
		"jobs":            "~/actions/runs/{run_id}/jobs",
	} {
		data, err := os.ReadFile(filepath.Join(dir, file+".json"))
		if err != nil {
			t.Fatal(err)
		}
		body := f.asUser(reviewer).get(fill(target)).body

		var recorded, ours any
		if err := errors.Join(json.Unmarshal(data, &recorded), json.Unmarshal([]byte(body), &ours)); err != nil {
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
