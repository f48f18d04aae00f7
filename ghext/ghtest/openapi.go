package ghtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"gh-monitor/cycle/forge/forgetest"
)

const openAPIVariable = "GH_MONITOR_TEST_OPENAPI"

type openAPI struct{ document *openapi3.T }

// loadOpenAPI loads GitHub's OpenAPI document once. It does not validate the document, because GitHub's own
// examples fail that.
var loadOpenAPI = sync.OnceValues(func() (*openAPI, error) {
	document, err := openapi3.NewLoader().LoadFromFile(os.Getenv(openAPIVariable))
	return &openAPI{document: document}, err
})

// ValidateREST checks every later reply, and the body of every accepted request,
// against GitHub's OpenAPI document. A mismatch fails the test at its end. It does
// nothing, and reports false, unless GH_MONITOR_TEST_OPENAPI names the document,
// whose first load takes some seconds.
func (s *Server) ValidateREST() bool {
	if os.Getenv(openAPIVariable) == "" {
		return false
	}
	api, err := loadOpenAPI()
	s.must(err)
	s.withLock(func() { s.openAPI = api })
	return true
}

// MustValidateREST is ValidateREST for a test that is skipped without the document.
func (s *Server) MustValidateREST() {
	forgetest.File(s.t, openAPIVariable)
	s.ValidateREST()
}

// validateREST reports a problem if the request or its reply does not match the OpenAPI document.
func (c *call) validateREST(rep *reply) {
	if c.server.openAPI == nil {
		return
	}
	if err := c.server.openAPI.check(c.route, c.body, rep); err != nil {
		text, _, _ := strings.Cut(err.Error(), "\nSchema:")
		c.server.reportProblem(fmt.Sprintf("%s %s answered %d: %s", c.method, c.path, rep.status, text))
	}
}

func (api *openAPI) check(r *route, requestBody []byte, rep *reply) error {
	path := api.document.Paths.Value(r.template)
	if path == nil || path.GetOperation(r.method) == nil {
		return fmt.Errorf("GitHub has no %s %s", r.method, r.template)
	}

	operation := path.GetOperation(r.method)
	if operation.RequestBody != nil && rep.status < http.StatusMultipleChoices {
		if err := conforms(operation.RequestBody.Value.Content, requestBody); err != nil {
			return fmt.Errorf("in the request: %w", err)
		}
	}

	response := operation.Responses.Status(rep.status)
	switch {
	case response != nil && rep.header.Get("Content-Type") == jsonType:
		return conforms(response.Value.Content, rep.raw)
	case response != nil:
		return nil
	case rep.status < http.StatusMultipleChoices:
		return fmt.Errorf("GitHub does not answer %d there", rep.status)
	}
	// The document omits most redirects and refusals that GitHub really sends.
	return conforms(openapi3.NewContentWithJSONSchemaRef(api.document.Components.Schemas["basic-error"]), rep.raw)
}

// conforms checks JSON against the schema that content has for it, if any.
func conforms(content openapi3.Content, data []byte) error {
	media := content.Get("application/json")
	if media == nil || media.Schema == nil {
		return nil
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return media.Schema.Value.VisitJSON(value)
}
