package ghtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

const binaryType = "application/octet-stream"

type release struct {
	objectID
	tag    string
	at     time.Time
	assets []*asset
}

func (r *release) prerelease() bool { return strings.Contains(r.tag, "-") }

type asset struct {
	objectID
	name, data, digest string
}

// Release publishes files under a tag. A tag with a hyphen is a prerelease.
func (w *World) Release(tag string, files map[string][]byte) {
	w.act(forgetest.Owner, func(c *call) {
		r := &release{objectID: c.server.newID("RE", nil, nil), tag: tag, at: c.server.now()}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			r.assets = append(r.assets, &asset{
				objectID: c.server.newID("RA", nil, nil),
				name:     name,
				data:     string(files[name]),
				digest:   fmt.Sprintf("sha256:%x", sha256.Sum256(files[name])),
			})
		}
		c.repo.releases = append(c.repo.releases, r)
	})
}

func (c *call) assetJSON(r *release, a *asset) object {
	return object{
		"id":                   a.id,
		"node_id":              a.nodeID,
		"name":                 a.name,
		"label":                "",
		"state":                "uploaded",
		"content_type":         binaryType,
		"size":                 len(a.data),
		"digest":               a.digest,
		"download_count":       0,
		"uploader":             c.userJSON(c.repo.owner),
		"created_at":           timestamp(r.at),
		"updated_at":           timestamp(r.at),
		"url":                  c.repoAPIURL(c.repo) + "/releases/assets/" + a.String(),
		"browser_download_url": c.repoWebURL(c.repo) + "/releases/download/" + r.tag + "/" + a.name,
	}
}

// getRelease answers for a tag or, with none in the path, for the latest release.
func (c *call) getRelease() *reply {
	tag := c.params["tag"]
	api := c.repoAPIURL(c.repo)
	r := findLast(c.repo.releases, func(r *release) bool { return r.tag == tag || tag == "" && !r.prerelease() })
	if r == nil {
		return notFound()
	}

	url := api + "/releases/" + r.String()
	return ok(object{
		"id":               r.id,
		"node_id":          r.nodeID,
		"tag_name":         r.tag,
		"name":             r.tag,
		"target_commitish": defaultBranch,
		"draft":            false,
		"prerelease":       r.prerelease(),
		"author":           c.userJSON(c.repo.owner),
		"created_at":       timestamp(r.at),
		"published_at":     timestamp(r.at),
		"url":              url,
		"assets_url":       url + "/assets",
		"upload_url":       url + "/assets{?name,label}",
		"html_url":         c.repoWebURL(c.repo) + "/releases/tag/" + r.tag,
		"tarball_url":      api + "/tarball/" + r.tag,
		"zipball_url":      api + "/zipball/" + r.tag,
		"assets":           mapSlice(r.assets, func(a *asset) object { return c.assetJSON(r, a) }),
	})
}

// getAsset returns a release asset's description, or redirects to its content if the request accepts binary data.
func (c *call) getAsset() *reply {
	for _, r := range c.repo.releases {
		a := findLast(r.assets, func(a *asset) bool { return a.id == c.intParam("asset_id") })
		if a == nil {
			continue
		}
		if c.request.Header.Get("Accept") == binaryType {
			return c.redirectToStorage("assets/"+a.String(), binaryType, a.data)
		}
		return ok(c.assetJSON(r, a))
	}
	return notFound()
}
