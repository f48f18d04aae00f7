#!/bin/sh
# The baseline: the reads of one cycle, as an agent makes them by hand. It leaves
# out the filtering, so it is the least that such a cycle can cost.
#
#   recipe.sh OWNER/REPO SINCE [TEA_LOGIN]
set -eu
repo=$1 since=$2 login=${3:-}

if [ -z "$login" ]; then
	for kind in pr issue; do
		gh "$kind" list --repo "$repo" --state open --json number,title,updatedAt,labels,author
	done
	for feed in issues pulls; do
		gh api --paginate "repos/$repo/$feed/comments?since=$since"
	done
	exit
fi

pulls=$(tea pulls list --repo "$repo" --login "$login" --fields index --output simple)
tea issues list --repo "$repo" --login "$login"
# Nothing is new, so the first page is the empty one at which paging stops.
tea api --login "$login" "repos/$repo/issues/comments?since=$since&page=1&limit=50"
# tea 0.12 has no `pulls review-comments`. Listing the reviews is its first request.
for number in $pulls; do
	tea api --login "$login" "repos/$repo/pulls/$number/reviews"
done
