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
func walk(value any, visit func(map[string]any)) {
	switch v := value.(type) {
	case []any:
		for _, child := range v {
			walk(child, visit)
		}
	case map[string]any:
		visit(v)
		for _, child := range v {
			walk(child, visit)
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

// tour has the stand-in give every kind of reply.
func tour(t *testing.T) []bbtest.Exchange {
	r := newRig(t, bbtest.Quirks{NoMergeChecks: true}) // that route is newer than the document
	root := r.InlineComment(reviewer, r.pr, "Why?")
	r.ResolveThread(root)
	r.Comment(bbtest.Robot, r.pr, "Beep.")
	r.Review(reviewer, r.pr, forgetest.Approve, "")
	r.Review(owner, r.pr, forgetest.RequestChanges, "No.")
	r.SetCheck(r.pr, "unit", forge.CheckPending)
	r.Conflict(r.pr)
	must(t, r.resolve())
	_, err := r.client.Account.Login(t.Context())
	must(t, err)
	_, err = r.post("Because.", &root)
	must(t, err)
	r.snapshot()
	r.read(append(r.openPulls(2), 99)...)
	for _, result := range []bbtest.Result{bbtest.Successful, bbtest.Failed, bbtest.Errored, bbtest.Stopped, bbtest.Expired} {
		n := r.StartPipeline(bbtest.Pipeline{Custom: "nightly"})
		r.FinishPipeline(n, result, "Test")
		_, err = r.client.Runs.FailedJobs(t.Context(), r.Repo(), r.run(n))
		must(t, err)
	}
	r.PausePipeline(r.StartPipeline(bbtest.Pipeline{Tag: "v1"}))
	r.StartPipeline(bbtest.Pipeline{Queued: true})
	r.StartPipeline(bbtest.Pipeline{})
	r.numbers("pipelines", "", -1)
	hook, err := r.client.Hooks.AddHook(t.Context(), r.Repo(), "https://hooks.example.invalid/", "s3")
	must(t, err)
	_, err = r.client.Hooks.Hooks(t.Context(), r.Repo())
	must(t, err)
	must(t, r.client.Hooks.RemoveHook(t.Context(), r.Repo(), hook.ID))
	return slices.DeleteFunc(r.Exchanges(), func(e bbtest.Exchange) bool { return strings.HasSuffix(e.Route, "/mergeability/checks") })
}

func TestStandInConformsToOpenAPI(t *testing.T) {
	spec, exchanges := loadSpec(t), tour(t)
	operations := map[string]bool{}
	for _, e := range exchanges {
		operations[e.Method+e.Route] = true
		if err := conforms(spec, e); err != nil {
			t.Errorf("%s %s: %d: %.600v", e.Method, e.URI, e.Status, err)
		}
	}
	same(t, "operations checked", len(operations), 16)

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
		same(t, "the check catches "+wrong, caught, true)
	}
}
