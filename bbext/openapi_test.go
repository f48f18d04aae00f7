package bbext_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// walk visits every object in decoded JSON, parents first.
func walk(value any, fn func(map[string]any)) {
	switch v := value.(type) {
	case []any:
		for _, child := range v {
			walk(child, fn)
		}
	case map[string]any:
		fn(v)
		for _, child := range v {
			walk(child, fn)
		}
	}
}

// loadSpec loosens Atlassian's document where Bitbucket's real replies fail it: it
// closes objects that have more keys, and requires keys that are left out.
func loadSpec(t *testing.T) *openapi3.T {
	data, err := os.ReadFile(forgetest.Reference(t, "GH_MONITOR_TEST_BITBUCKET_OPENAPI"))
	must(t, err)
	var raw any
	must(t, json.Unmarshal(data, &raw))
	walk(raw, func(o map[string]any) {
		maps.DeleteFunc(o, func(key string, value any) bool {
			_, list := value.([]any)
			return key == "discriminator" || key == "required" && list || key == "additionalProperties" && value == false
		})
	})
	data, err = json.Marshal(raw)
	must(t, err)
	spec, err := openapi3.NewLoader().LoadFromData(data)
	must(t, err)
	return spec
}

func conforms(spec *openapi3.T, e bbtest.Exchange) error {
	path := spec.Paths.Value(e.Route)
	if path == nil || path.GetOperation(e.Method) == nil {
		return errors.New("no such operation")
	}
	response := path.GetOperation(e.Method).Responses.Status(e.Status)
	if response == nil {
		return errors.New("no such status")
	}
	media := response.Value.Content.Get("application/json")
	if media == nil || media.Schema == nil {
		return nil
	}
	var body any
	if err := json.Unmarshal(e.Body, &body); err != nil {
		return err
	}
	// The document marks nothing nullable.
	walk(body, func(o map[string]any) { maps.DeleteFunc(o, func(_ string, value any) bool { return value == nil }) })
	errs := []error{media.Schema.Value.VisitJSON(body)}
	// Without discriminators, only an object's own type holds it to its subtype.
	walk(body, func(o map[string]any) {
		kind, _ := o["type"].(string)
		if schema := spec.Components.Schemas[kind]; schema != nil {
			errs = append(errs, schema.Value.VisitJSON(o))
		} else if strings.HasPrefix(kind, "pipeline_") && kind != "pipeline_pullrequest_target" {
			errs = append(errs, fmt.Errorf("no such type: %s", kind))
		}
	})
	return errors.Join(errs...)
}

// exerciseEveryRoute has the stand-in give every kind of reply.
func exerciseEveryRoute(t *testing.T) []bbtest.Exchange {
	f := newFixture(t, bbtest.Quirks{NoMergeChecks: true}) // that route is newer than the document
	root := f.InlineComment(reviewer, f.pr, "Why?")
	f.ResolveThread(root)
	f.Comment(bbtest.Robot, f.pr, "Beep.")
	f.Review(reviewer, f.pr, forgetest.Approve, "")
	f.Review(owner, f.pr, forgetest.RequestChanges, "No.")
	f.SetCheck(f.pr, "unit", forge.CheckPending)
	f.Conflict(f.pr)
	must(t, f.resolve())
	_, err := f.client.Account.Login(t.Context())
	must(t, err)
	_, err = f.post("Because.", &root)
	must(t, err)
	f.snapshot()
	f.read(append(f.openPulls(2), 99)...)
	for _, result := range []bbtest.Result{bbtest.Successful, bbtest.Failed, bbtest.Errored, bbtest.Stopped, bbtest.Expired} {
		n := f.StartPipeline(bbtest.Pipeline{Custom: "nightly"})
		f.FinishPipeline(n, result, "Test")
		_, err = f.client.Runs.FailedJobs(t.Context(), f.Repo(), f.run(n))
		must(t, err)
	}
	f.PausePipeline(f.StartPipeline(bbtest.Pipeline{Tag: "v1"}))
	f.StartPipeline(bbtest.Pipeline{Queued: true})
	f.StartPipeline(bbtest.Pipeline{})
	f.numbers("pipelines", "", -1)
	hook, err := f.client.Hooks.AddHook(t.Context(), f.Repo(), "https://hooks.example.invalid/", "s3")
	must(t, err)
	_, err = f.client.Hooks.Hooks(t.Context(), f.Repo())
	must(t, err)
	must(t, f.client.Hooks.RemoveHook(t.Context(), f.Repo(), hook.ID))
	return slices.DeleteFunc(f.Exchanges(), func(e bbtest.Exchange) bool { return strings.HasSuffix(e.Route, "/mergeability/checks") })
}

func TestStandInConformsToOpenAPI(t *testing.T) {
	spec, exchanges := loadSpec(t), exerciseEveryRoute(t)
	operations := map[string]bool{}
	for _, e := range exchanges {
		operations[e.Method+e.Route] = true
		if err := conforms(spec, e); err != nil {
			t.Errorf("%s %s: %d: %.600v", e.Method, e.URI, e.Status, err)
		}
	}
	assertEqual(t, "operations checked", len(operations), 16)

	for right, wrong := range map[string]string{
		`"state":"OPEN"`:       `"state":"OPENED"`,
		`"state":"INPROGRESS"`: `"state":"IN_PROGRESS"`,
		`"name":"COMPLETED"`:   `"name":"DONE"`,
		`"name":"EXPIRED"`:     `"name":"FAILED"`,
		`"ref_type":"branch"`:  `"ref_type":"BRANCH"`,
		`"deleted":false`:      `"deleted":"no"`,
		`"repo:push"`:          `"repo:pushed"`,
	} {
		caught := slices.ContainsFunc(exchanges, func(e bbtest.Exchange) bool {
			e.Body = bytes.ReplaceAll(e.Body, []byte(right), []byte(wrong))
			return bytes.Contains(e.Body, []byte(wrong)) && conforms(spec, e) != nil
		})
		assertEqual(t, "the check catches "+wrong, caught, true)
	}
}
