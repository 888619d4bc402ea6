package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// fault is one kind of failure. inject returns as soon as the stores are back.
type fault struct {
	name    string
	needs   throwaway.Topology // empty for any
	forgets bool               // Redis may lose locks
	guessed bool               // the servers are to be drawing on guesses all through it
	inject  func(*blow, context.Context) error
}

var faults = []fault{
	{name: "kill-server", inject: func(b *blow, _ context.Context) error { return b.restart(b.server().Process) }},
	{name: "kill-worker", inject: func(b *blow, _ context.Context) error { return b.restart(b.worker.Process) }},
	{name: "kill-database", inject: func(b *blow, _ context.Context) error { return b.restart(b.mysql.Process) }},
	{name: "kill-redis", forgets: true, inject: (*blow).killRedis},
	{name: "flushall", forgets: true, inject: (*blow).flushAll},
	{name: "old-snapshot", forgets: true, inject: (*blow).restoreSnapshot},
	{name: "sentinel-failover", needs: throwaway.Sentinel, forgets: true, inject: (*blow).failOver},
	{name: "cluster-failover", needs: throwaway.Cluster, forgets: true, inject: (*blow).failOver},
	{name: "delete-key", forgets: true, inject: (*blow).deleteKeys},
	{name: "reset-counter", inject: (*blow).resetCounters},
	{name: "cut-clients", inject: func(b *blow, ctx context.Context) error { return cut(ctx, briefly, b.doors...) }},
	{name: "cut-database", inject: func(b *blow, ctx context.Context) error { return cut(ctx, briefly, b.sqlProxy) }},
	{name: "cut-redis", needs: throwaway.Standalone, inject: func(b *blow, ctx context.Context) error { return cut(ctx, briefly, b.redisProxy) }},
	{name: "hang-database", inject: func(b *blow, _ context.Context) error { return hang(b.mysql.Process, pastDeadline) }},
	{name: "hang-redis", forgets: true, inject: (*blow).hangRedis},
	{name: "stall-redis", forgets: true, inject: (*blow).stallRedis},
	{name: "lose-replies", needs: throwaway.Standalone, inject: (*blow).loseReplies},
	{name: "skew-clocks", inject: (*blow).skewClocks},
	{name: "restore-database", inject: (*blow).restoreDatabase},
	{name: "restart-behind", guessed: true, inject: (*blow).restartBehind},
	{name: "void-storm", inject: func(b *blow, ctx context.Context) error { return b.jackpots.voidStorm(ctx) }},
	{name: "stop-server", inject: (*blow).stopServer},
	{name: "assemble", inject: func(b *blow, ctx context.Context) error { return b.supply(ctx) }},
	{name: "pause", inject: (*blow).pause},
}

func faultNames() (names []string) {
	for _, f := range faults {
		names = append(names, f.name)
	}
	return names
}

// blow is one fault being injected.
type blow struct {
	*trial
	dice *rand.Rand
	mend func() error // what is left to put right once draws have resumed
}

func (b *blow) server() *throwaway.Tombola { return b.servers[b.dice.IntN(len(b.servers))] }

func (b *blow) restart(process *throwaway.Process) error {
	process.Kill()
	time.Sleep(time.Duration(b.dice.IntN(400)) * time.Millisecond)
	return process.Start()
}

func (b *blow) stopServer(context.Context) error {
	server := b.server()
	web.CloseIdleConnections() // a server gives an unused connection five seconds to speak
	code := server.Stop()
	b.expect(code == 0, "a server stops cleanly when asked", "exit code %d", code)
	return server.Start()
}

// How long a fault lasts.
const (
	briefly      = 150 * time.Millisecond
	pastResend   = 1300 * time.Millisecond // Redis's client sends a script again, and the request goes on
	pastDeadline = 3200 * time.Millisecond // of a batch, so that work lands after its caller gave up
)

func hang(process *throwaway.Process, lasts time.Duration) error {
	process.Signal(syscall.SIGSTOP)
	time.Sleep(lasts)
	process.Signal(syscall.SIGCONT)
	return nil
}

// awardKey is a Redis key of one of the crowd's awards.
func (t *trial) awardKey(award int64, part string) string {
	return fmt.Sprintf("%s:{%d}:award:%d:%s", t.namespace, crowdID, award, part)
}

// master waits for a node that serves the crowd's stock.
func (b *blow) master(ctx context.Context) (node *throwaway.RedisNode, err error) {
	err = throwaway.Await(ctx, func(ctx context.Context) error {
		node, err = b.group.MasterOf(ctx, b.awardKey(plentiful, "left"))
		return err
	})
	return node, err
}

// onMaster does something to that node, and waits until one serves again.
func (b *blow) onMaster(ctx context.Context, do func(*throwaway.RedisNode) error) error {
	node, err := b.master(ctx)
	if err == nil {
		err = do(node)
	}
	if err == nil {
		_, err = b.master(ctx)
	}
	return err
}

func (b *blow) hangRedis(ctx context.Context) error {
	return b.onMaster(ctx, func(node *throwaway.RedisNode) error { return hang(node.Process, pastDeadline) })
}

func (b *blow) stallRedis(ctx context.Context) error {
	return b.onMaster(ctx, func(node *throwaway.RedisNode) error {
		return b.jackpots.duringStall(ctx, func() error { return hang(node.Process, pastResend) })
	})
}

func (b *blow) loseReplies(ctx context.Context) error {
	return b.jackpots.duringStall(ctx, func() error { return cut(ctx, pastResend, b.redisProxy) })
}

func (b *blow) killRedis(ctx context.Context) error {
	return b.onMaster(ctx, func(node *throwaway.RedisNode) error {
		if err := os.Remove(filepath.Join(node.Dir, "dump.rdb")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return b.restart(node.Process)
	})
}

func (b *blow) restoreSnapshot(ctx context.Context) error {
	return b.onMaster(ctx, func(node *throwaway.RedisNode) error {
		if err := throwaway.Await(ctx, func(ctx context.Context) error { return node.Client.Save(ctx).Err() }); err != nil {
			return err
		}
		time.Sleep(300 * time.Millisecond)
		return b.restart(node.Process)
	})
}

func (b *blow) flushAll(ctx context.Context) error {
	return together(len(b.group.Nodes), func(i int) error {
		client := b.group.Nodes[i].Client
		if err := client.FlushAll(ctx).Err(); err != nil && !redis.IsReadOnlyError(err) { // a replica follows its master
			return err
		}
		return client.ScriptFlush(ctx).Err()
	})
}

// failOver leaves the old master dead until draws have resumed without it.
func (b *blow) failOver(ctx context.Context) error {
	return b.onMaster(ctx, func(old *throwaway.RedisNode) error {
		old.Kill()
		b.mend = func() error {
			successor, err := b.master(ctx)
			if err := errors.Join(err, old.Start()); err != nil || b.group.Topology != throwaway.Sentinel {
				return err
			}
			// The sentinels would do the same, ten seconds later.
			return throwaway.Await(ctx, func(ctx context.Context) error {
				return errors.Join(old.Client.Do(ctx, "REPLICAOF", "127.0.0.1", successor.Port()).Err(), old.Client.ConfigRewrite(ctx).Err())
			})
		}
		return nil
	})
}

func (b *blow) deleteKeys(ctx context.Context) error {
	keys := []string{b.namespace + ":busy"}
	for _, award := range []int64{plentiful, scarce} {
		keys = append(keys, b.awardKey(award, []string{"left", "total", "slots"}[b.dice.IntN(3)]))
	}
	return together(len(keys), func(i int) error {
		return throwaway.Await(ctx, func(ctx context.Context) error { return b.redis.Del(ctx, keys[i]).Err() })
	})
}

func (b *blow) resetCounters(ctx context.Context) error {
	for _, award := range []int64{plentiful, scarce} {
		value := []int{0, 5, -7, 1_000_000}[b.dice.IntN(4)]
		if err := throwaway.Await(ctx, func(ctx context.Context) error { return b.redis.Set(ctx, b.awardKey(award, "left"), value, 0).Err() }); err != nil {
			return err
		}
	}
	return nil
}

func (b *blow) pause(ctx context.Context) error {
	if err := b.admin(ctx, http.MethodPost, b.crowd.path("/pause"), nil, nil); err != nil {
		return err
	}
	var stored [2]int64
	for i := range stored {
		var err error
		if stored[i], err = b.number(ctx, "SELECT COUNT(*) FROM draw WHERE strategy_id = ?", crowdID); err != nil {
			return err
		}
		time.Sleep(150 * time.Millisecond)
	}
	b.expect(stored[0] == stored[1], "no draw commits during a pause", "%d did", stored[1]-stored[0])
	return b.admin(ctx, http.MethodPost, b.crowd.path("/resume"), nil, nil)
}
