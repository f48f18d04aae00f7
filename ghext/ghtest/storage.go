package ghtest

import (
	"net/http"
	"time"
)

// blob is a job log or a release asset on the storage host. Its URL is valid for a minute.
type blob struct {
	contentType, data string
	expires           time.Time
}

// redirectToStorage stores a blob and returns a redirect to it.
func (c *call) redirectToStorage(name, contentType, data string) *reply {
	c.server.blobs[name] = blob{contentType: contentType, data: data, expires: c.server.now().Add(time.Minute)}
	return jsonReply(http.StatusFound, nil).withHeader("Location", c.site.storage+"/"+name+"?sig="+hashOf(name))
}

// download returns a blob, or the storage host's XML error if it is unknown or has expired.
func (c *call) download(name string) *reply {
	b, found := c.server.blobs[name]
	if !found || c.server.now().After(b.expires) {
		return textReply(http.StatusForbidden, "application/xml", "<Error><Code>AuthenticationFailed</Code></Error>")
	}
	return textReply(http.StatusOK, b.contentType, b.data)
}
