package feedback

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/frontdesk/frontdesk/storage"
)

// ClusterID is shared by the reports of one kind and project whose summaries
// differ only in numbers, paths or ids. It is zero for a report with no words,
// such as a tombstone.
type ClusterID int64

// Cluster sums up such reports. Clusters are no part of the AgentFeedback API.
type Cluster struct {
	ID ClusterID
	Counts
	// Returned is set if an open report came in after another was marked fixed.
	Returned bool
	// Latest is the newest report, without its payload. Only [Inbox.Clusters] sets it.
	Latest Submission
}

// Clusters lists the clusters that have an open report, those with the most first.
func (in *Inbox) Clusters(ctx context.Context, request storage.PageRequest) (page storage.Page[Cluster], err error) {
	if err := in.requireWhole(Triage); err != nil {
		return page, err
	}
	offset, plain := plainPositive([]byte(request.Cursor))
	if !plain && request.Cursor != "" || offset > 1<<30 {
		return page, Invalidf("invalid_format", "?cursor", "the cursor is not one that a page of clusters gave")
	}
	size := request.Size()
	found, err := in.table.Clusters(ctx, storage.FeedbackClusterQuery{Offset: int(offset), Limit: size + 1})
	if len(found) > size {
		found, page.Next = found[:size], strconv.Itoa(int(offset)+size)
	}
	for _, sums := range found {
		latest, exists, err := in.table.Get(ctx, sums.LastID, storage.WithoutPayload)
		if err != nil {
			return page, err
		}
		if exists {
			cluster := clusterOf(sums)
			cluster.Latest = submissionOf(&latest)
			page.Items = append(page.Items, cluster)
		}
	}
	return page, err
}

// ClustersOf returns the clusters that a page of submissions belong to.
func (in *Inbox) ClustersOf(ctx context.Context, submissions []Submission) (map[ClusterID]Cluster, error) {
	if err := in.requireWhole(Triage); err != nil {
		return nil, err
	}
	var fingerprints []int64
	for _, submission := range submissions {
		fingerprints = append(fingerprints, int64(submission.Cluster))
	}
	slices.Sort(fingerprints)
	clusters := map[ClusterID]Cluster{}
	for some := range slices.Chunk(slices.Compact(fingerprints), storage.MaxPageSize) {
		found, err := in.table.Clusters(ctx, storage.FeedbackClusterQuery{Fingerprints: some})
		if err != nil {
			return nil, err
		}
		for _, sums := range found {
			clusters[ClusterID(sums.Fingerprint)] = clusterOf(sums)
		}
	}
	return clusters, nil
}

func clusterOf(sums storage.FeedbackCluster) Cluster {
	return Cluster{ID: ClusterID(sums.Fingerprint), Counts: countsOf(sums.FeedbackCount), Returned: sums.FixedAt != 0 && sums.LastOpenAt > sums.FixedAt}
}

// MarkCluster marks a cluster's open reports, and says how many it marked. A large
// cluster takes several transactions; after an error, call it again.
func (in *Inbox) MarkCluster(ctx context.Context, id ClusterID, mark Mark) (marked int, err error) {
	filter, err := in.resolve(Filter{Cluster: id, Processed: new(false)}, Triage)
	if err = cmp.Or(err, mark.normalise()); err != nil || id == 0 {
		return 0, err
	}
	err = in.eachBatch(ctx, filter, func(ids []int64) error {
		batch, err := in.MarkAll(ctx, ids, mark)
		marked += len(batch.Updated)
		return err
	})
	return marked, err
}
