package redisstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/tombola-engine/tombola/domain"
)

// CheckTopology fails unless the server answers, and is of the kind that its URL
// names. Under a plain URL, a Cluster node would serve only its share of the strategies.
func CheckTopology(ctx context.Context, client redis.UniversalClient) error {
	if err := client.Ping(ctx).Err(); err != nil {
		return err
	}
	node, isSingle := client.(*redis.Client)
	if !isSingle {
		return nil
	}
	greeting := redis.NewMapStringInterfaceCmd(ctx, "HELLO")
	_ = node.Process(ctx, greeting) // a proxy may not know the command, and hides the topology anyway
	switch greeting.Val()["mode"] {
	case "cluster":
		return fmt.Errorf("%s is a node of a Cluster; start the URL with redis+cluster://, or rediss+cluster:// for TLS", node.Options().Addr)
	case "sentinel":
		return fmt.Errorf("%s is a Sentinel; start the URL with redis+sentinel://, or rediss+sentinel:// for TLS, and add ?master_name=", node.Options().Addr)
	}
	return nil
}

// readyScript writes KEYS[1], for a minute. It is a script because a take is.
var readyScript = redis.NewScript(`return redis.call('SET', KEYS[1], 1, 'EX', 60)`)

// refusals puts Redis's error codes in words that anybody may read.
var refusals = map[string]string{
	"READONLY":    "it is a read-only replica",
	"OOM":         "it has reached maxmemory",
	"MISCONF":     "it refuses writes since it failed to save to disk",
	"NOREPLICAS":  "it has fewer replicas than min-replicas-to-write",
	"NOPERM":      "the account lacks a permission",
	"NOAUTH":      "it asks for a password",
	"WRONGPASS":   "it refuses the password",
	"LOADING":     "it is loading its data",
	"CLUSTERDOWN": "the Cluster is down",
}

// Ready reports whether a slot could be taken. A cause that it knows is a domain.Error.
func (s *Store) Ready(ctx context.Context) error {
	err := readyScript.Run(ctx, s.client, []string{s.prefix + ":ping"}).Err()
	if cluster, isCluster := s.client.(*redis.ClusterClient); err == nil && isCluster {
		err = pingMasters(ctx, cluster)
	}
	for code, cause := range refusals {
		if redis.HasErrorPrefix(err, code) {
			return fmt.Errorf("%w: %w", domain.Errorf(domain.Unavailable, "not_ready", "%s", cause), err)
		}
	}
	return err
}

func pingMasters(ctx context.Context, cluster *redis.ClusterClient) error {
	ranges, err := cluster.ClusterSlots(ctx).Result() //nolint:staticcheck // unlike CLUSTER SHARDS, every version has it
	if err != nil {
		return err
	}
	return cluster.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		// A dead master whose replica has taken over is still listed, with no slots.
		if !slices.ContainsFunc(ranges, func(r redis.ClusterSlot) bool { return len(r.Nodes) > 0 && r.Nodes[0].Addr == master.Options().Addr }) {
			return nil
		}
		return master.Ping(ctx).Err()
	})
}
