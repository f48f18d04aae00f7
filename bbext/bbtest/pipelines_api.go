package bbtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pipelineTime formats a time as Pipelines does. Its zone and fractions differ from those in the rest of the
// API.
func pipelineTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999Z") }

// typedName renders one of Pipelines' enum values, which are objects with a name and a type derived from it.
func typedName(prefix, name string) object {
	return object{"type": prefix + "_" + strings.ToLower(name), "name": name}
}

func completedState(prefix string, result Result) object {
	state := typedName(prefix, "COMPLETED")
	outcome := typedName(prefix+"_completed", string(result))
	if result == Errored {
		outcome["error"] = object{"key": "plan-service.parse-error", "message": "The configuration is not valid."}
	}
	state["result"] = outcome
	return state
}

func (w *World) pipelineState(p *pipeline) object {
	const prefix = "pipeline_state"
	switch {
	case p.result != "":
		return completedState(prefix, p.result)
	case p.stage == stagePending && w.quirks.Parsing:
		return typedName(prefix, "PARSING")
	case p.stage == stagePending:
		return typedName(prefix, stagePending)
	}
	state := typedName(prefix, "IN_PROGRESS")
	state["stage"] = typedName(prefix+"_in_progress", p.stage)
	return state
}

// selector returns what selected the run: its type as a reply spells it, its type as a filter spells it, and
// its pattern.
func (p *pipeline) selector() (inBody, inFilter, pattern string) {
	switch {
	case p.Custom != "":
		return "custom", "CUSTOM", p.Custom
	case p.Pull != 0:
		return "pull-requests", "PULLREQUESTS", "**"
	case p.Tag != "":
		return "tags", "TAG", p.Tag
	}
	return "branches", "BRANCH", p.Branch
}

func (w *World) renderPipeline(p *pipeline) object {
	kind, _, pattern := p.selector()
	target := object{
		"type":     "pipeline_ref_target",
		"commit":   object{"type": "commit", "hash": p.commit},
		"selector": object{"type": kind, "pattern": pattern},
	}

	switch {
	case p.Pull != 0:
		target["type"] = "pipeline_pullrequest_target"
		target["pullrequest"] = object{"id": p.Pull}
		target["source"] = p.Branch
		target["destination"] = defaultBranch
	case p.Tag != "":
		target["ref_type"] = "tag"
		target["ref_name"] = p.Tag
	default:
		target["ref_type"] = "branch"
		target["ref_name"] = p.Branch
	}

	row := object{
		"type":         "pipeline",
		"uuid":         p.uuid(),
		"build_number": p.number,
		"run_number":   p.attempt,
		"state":        w.pipelineState(p),
		"target":       target,
		"trigger":      typedName("pipeline_trigger", "PUSH"),
		"created_on":   pipelineTime(p.created),
	}
	if p.result != "" {
		row["completed_on"] = pipelineTime(p.completed)
	}
	return row
}

// listPipelines lists runs, filtered by plain parameters. Like Bitbucket, it ignores `q`.
func (w *World) listPipelines(c call) reply {
	matches := func(parameter, value string) bool {
		return !c.query.Has(parameter) || c.query.Get(parameter) == value
	}

	var rows []*pipeline
	for _, p := range w.pipelines {
		_, kind, pattern := p.selector()
		branch := p.Branch
		if p.Pull != 0 || p.Tag != "" {
			branch = ""
		}
		selectorMatches := matches("target.selector.type", kind) && matches("target.selector.pattern", pattern)
		if selectorMatches && matches("target.branch", branch) {
			rows = append(rows, p)
		}
	}

	if sort := c.query.Get("sort"); sort == "-created_on" || sort == "" && w.quirks.NewestFirst {
		slices.Reverse(rows)
	}
	return paginate(w, c, 100, rows, w.renderPipeline)
}

// withPipeline calls answer with the run that the path names by UUID or build number. It refuses a UUID whose
// braces are not escaped.
func (w *World) withPipeline(c call, answer func(*pipeline) reply) reply {
	id := c.PathValue("pipeline_uuid")
	if strings.Contains(c.RequestURI, "{") {
		return errorReply(http.StatusBadRequest, "Illegal character in path")
	}
	for _, p := range w.pipelines {
		if id == p.uuid() || id == strconv.FormatInt(p.number, 10) && !w.quirks.NoBuildNumbers {
			return answer(p)
		}
	}
	return errorReply(http.StatusNotFound, "Pipeline not found")
}

func (w *World) getPipeline(c call) reply {
	return w.withPipeline(c, func(p *pipeline) reply { return okReply(w.renderPipeline(p)) })
}

func (w *World) listSteps(c call) reply {
	const prefix = "pipeline_step_state"
	return w.withPipeline(c, func(p *pipeline) reply {
		var rows []object
		add := func(name string, state object) {
			row := object{
				"type":  "pipeline_step",
				"uuid":  uuid(fmt.Sprint("step", p.number, len(rows))),
				"name":  name,
				"state": state,
			}
			if p.result != "" {
				row["completed_on"] = pipelineTime(p.completed)
			}
			if w.quirks.NoStepNames {
				delete(row, "name")
			}
			rows = append(rows, row)
		}
		if p.result == "" {
			add("Prepare", typedName(prefix, "IN_PROGRESS"))
		} else {
			add("Prepare", completedState(prefix, Successful))
		}
		for _, name := range p.failedSteps {
			add(name, completedState(prefix, p.result))
		}
		if len(p.failedSteps) > 0 {
			add("Publish", completedState(prefix, "NOT_RUN"))
		}
		return paginate(w, c, 100, rows, func(row object) object { return row })
	})
}
