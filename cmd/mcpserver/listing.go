package mcpserver

import (
	"context"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// trimListing is middleware that leaves "additionalProperties": false out of the list of tools,
// where a model would pay for it on every turn. Calls are still checked against the whole
// schema, so an unknown argument is refused.
func trimListing(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		if listing, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			for i, tool := range listing.Tools {
				listing.Tools[i] = withoutAdditionalProperties(*tool)
			}
		}
		return result, err
	}
}

func withoutAdditionalProperties(tool mcp.Tool) *mcp.Tool {
	if whole, ok := tool.InputSchema.(*jsonschema.Schema); ok {
		schema := *whole
		schema.AdditionalProperties = nil
		tool.InputSchema = &schema
	}
	return &tool
}
