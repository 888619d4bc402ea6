package redisstore

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/tombola-engine/tombola/domain/stock"
)

// Remove deletes the keys of some awards, which may belong to any strategies.
func (s *Store) Remove(ctx context.Context, shelves []stock.Shelf) error {
	_, err := s.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, shelf := range shelves {
			pipe.Del(ctx, s.awardKeys(shelf)...)
		}
		return nil
	})
	return err
}
