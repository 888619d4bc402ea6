package throwaway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Topology is a way to run Redis.
type Topology string

// Sentinel is a master, a replica and three sentinels. Cluster is three masters
// with a replica each. Both give a silent master up after a second.
const (
	Standalone Topology = "standalone"
	Sentinel   Topology = "sentinel"
	Cluster    Topology = "cluster"
)

// Topologies lists them all.
var Topologies = []Topology{Standalone, Sentinel, Cluster}

// MasterName is what the sentinels call their master.
const MasterName = "tombola"

// RedisGroup is the servers of one topology, all behind one password.
type RedisGroup struct {
	Topology         Topology
	Nodes, Sentinels []*RedisNode

	dir, password string
	certificates  *Certificates
}

// RedisNode is a server with a client of that server alone.
type RedisNode struct {
	*Redis
	Client *redis.Client
}

// StartRedisGroup returns once the group could survive the loss of a master.
// With certificates, every connection uses TLS.
func StartRedisGroup(ctx context.Context, dir string, topology Topology, password string, certificates *Certificates) (*RedisGroup, error) {
	g := &RedisGroup{Topology: topology, dir: dir, password: password, certificates: certificates}
	var err error
	switch topology {
	case Standalone:
		err = g.addNode()
	case Sentinel:
		err = g.startSentinel(ctx)
	case Cluster:
		err = g.startCluster(ctx)
	default:
		err = fmt.Errorf("there is no topology %q; expected one of %v", topology, Topologies)
	}
	if err == nil {
		err = Await(ctx, g.Redundant)
	}
	if err != nil {
		g.Kill()
		return nil, err
	}
	return g, nil
}

func (g *RedisGroup) start(into *[]*RedisNode, settings []string, args ...string) error {
	options := &redis.Options{Password: g.password, MaxRetries: -1, DialerRetries: 1, PoolSize: 1000, ContextTimeoutEnabled: true}
	portSetting := "port"
	if c := g.certificates; c != nil {
		portSetting, options.TLSConfig = "tls-port", &tls.Config{RootCAs: c.Roots}
		settings = append(settings, "tls-auth-clients no", "tls-replication yes", "tls-cluster yes",
			fmt.Sprintf("tls-cert-file %q\ntls-key-file %q\ntls-ca-cert-file %q", c.Certificate, c.Key, c.Authority))
	}
	server, err := newRedis(g.dir, portSetting, append(settings, fmt.Sprintf("requirepass %q", g.password)))
	if err != nil {
		return err
	}
	options.Addr, server.Args = server.Addr, append(server.Args, args...)
	*into = append(*into, &RedisNode{server, redis.NewClient(options)})
	return server.Start()
}

func (g *RedisGroup) addNode(settings ...string) error {
	return g.start(&g.Nodes, append(settings, fmt.Sprintf("masterauth %q", g.password), "repl-diskless-sync-delay 0"))
}

// Port is the node's port, on 127.0.0.1.
func (n *RedisNode) Port() string {
	_, port, _ := net.SplitHostPort(n.Addr)
	return port
}

func (g *RedisGroup) startSentinel(ctx context.Context) error {
	if err := g.addNode(); err != nil {
		return err
	}
	master := "127.0.0.1 " + g.Nodes[0].Port()
	if err := g.addNode("replicaof " + master); err != nil {
		return err
	}
	// A sentinel that starts before the replica is attached looks again only after ten seconds.
	if err := Await(ctx, g.replicated); err != nil {
		return err
	}
	var settings []string
	for _, setting := range [][2]string{
		{"monitor", master + " 2"}, {"auth-pass", fmt.Sprintf("%q", g.password)}, {"down-after-milliseconds", "1000"}, {"failover-timeout", "2000"},
	} {
		settings = append(settings, "sentinel "+setting[0]+" "+MasterName+" "+setting[1])
	}
	for range 3 {
		if err := g.start(&g.Sentinels, settings, "--sentinel"); err != nil {
			return err
		}
	}
	return nil
}

func (g *RedisGroup) startCluster(ctx context.Context) error {
	const masters, slots = 3, 16384
	for i := range 2 * masters {
		_, bus, err := FreeAddress()
		if err != nil {
			return err
		}
		if err := g.addNode("cluster-enabled yes", "cluster-port "+bus, "cluster-node-timeout 1000", "cluster-replica-validity-factor 0"); err != nil {
			return err
		}
		node := g.Nodes[i]
		err = node.Client.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err()
		if i < masters {
			err = errors.Join(err, node.Client.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", i*slots/masters, (i+1)*slots/masters-1).Err())
		}
		for _, earlier := range g.Nodes[:i] {
			err = errors.Join(err, earlier.Client.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", node.Port(), bus).Err())
		}
		if err != nil {
			return err
		}
	}
	for i, replica := range g.Nodes[masters:] {
		err := Await(ctx, func(ctx context.Context) error {
			return replica.Client.ClusterReplicate(ctx, g.Nodes[i].Client.ClusterMyID(ctx).Val()).Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// URL is what --redis takes.
func (g *RedisGroup) URL() string {
	address, query, seeds := url.URL{Scheme: "redis", User: url.UserPassword("", g.password)}, url.Values{}, g.Nodes
	if g.certificates != nil {
		address.Scheme = "rediss"
	}
	if g.Topology != Standalone {
		address.Scheme += "+" + string(g.Topology)
	}
	if g.Topology == Sentinel {
		query, seeds = url.Values{"master_name": {MasterName}, "password": {g.password}}, g.Sentinels
	}
	for _, seed := range seeds[1:] {
		query.Add("addr", seed.Addr)
	}
	address.Host, address.RawQuery = seeds[0].Addr, query.Encode()
	return address.String()
}

// Kill ends every server.
func (g *RedisGroup) Kill() {
	for _, node := range slices.Concat(g.Sentinels, g.Nodes) {
		node.Kill()
		_ = node.Client.Close()
	}
}

// MasterOf gives the node that serves a key, and fails while there is none.
func (g *RedisGroup) MasterOf(ctx context.Context, key string) (*RedisNode, error) {
	var serving []*RedisNode
	for _, node := range g.Nodes {
		err := node.Client.Exists(ctx, key).Err()
		if redis.HasErrorPrefix(err, "CLUSTERDOWN") {
			return nil, err
		}
		if err == nil && node.says(ctx, "role:master", "INFO", "replication") == nil && g.elected(ctx, node) {
			serving = append(serving, node)
		}
	}
	if len(serving) != 1 {
		return nil, fmt.Errorf("%d masters serve %s", len(serving), key)
	}
	return serving[0], nil
}

func (g *RedisGroup) elected(ctx context.Context, node *RedisNode) bool {
	return !slices.ContainsFunc(g.Sentinels, func(sentinel *RedisNode) bool {
		return sentinel.says(ctx, " "+node.Port()+"]", "SENTINEL", "GET-MASTER-ADDR-BY-NAME", MasterName) != nil
	})
}

// says fails unless the answer to a command holds some text.
func (n *RedisNode) says(ctx context.Context, text string, command ...any) error {
	answer, err := n.Client.Do(ctx, command...).Result()
	if err == nil && !strings.Contains(fmt.Sprint(answer), text) {
		err = fmt.Errorf("%s: %v does not say %s", n.Addr, command, text)
	}
	return err
}

func (g *RedisGroup) replicated(ctx context.Context) error {
	attached := 0
	for _, node := range g.Nodes {
		if node.says(ctx, "master_link_status:up", "INFO", "replication") == nil {
			attached++
		}
	}
	if attached != len(g.Nodes)/2 {
		return fmt.Errorf("%d of %d replicas are attached", attached, len(g.Nodes)/2)
	}
	return nil
}

// Redundant fails unless every master has a replica that could take over.
func (g *RedisGroup) Redundant(ctx context.Context) error {
	failures := []error{g.replicated(ctx)}
	for _, sentinel := range g.Sentinels {
		failures = append(failures, sentinel.says(ctx, "OK 3 usable", "SENTINEL", "CKQUORUM", MasterName),
			sentinel.says(ctx, "flags:slave ", "SENTINEL", "REPLICAS", MasterName), sentinel.says(ctx, "flags:master ", "SENTINEL", "MASTER", MasterName))
	}
	for _, node := range g.Nodes {
		if g.Topology == Cluster {
			known := node.Client.ClusterNodes(ctx).Val()
			if strings.Count(known, "slave") != len(g.Nodes)/2 || strings.Contains(known, "fail") {
				failures = append(failures, fmt.Errorf("%s sees these nodes:\n%s", node.Addr, known))
			}
			failures = append(failures, node.says(ctx, "cluster_state:ok", "CLUSTER", "INFO"))
		}
	}
	return errors.Join(failures...)
}

// Await tries a check until it passes, for up to a minute and a half.
func Await(ctx context.Context, check func(context.Context) error) error {
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(25 * time.Millisecond) {
		if err := check(ctx); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
