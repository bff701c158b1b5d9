package receipts

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/frontdesk/frontdesk/storage"
)

// The Merkle tree is derived from the chain after the fact, so that appends pay
// nothing for it. It is stored in tiles: a tile of tier 0 holds the leaf hashes
// of 64 receipts, one of tier 1 the roots of up to 64 full tiles of tier 0, and
// so on. Receipts past the last tile are hashed when a proof needs them.
const (
	tileHeight = 6
	tileWidth  = 1 << tileHeight

	tiledKey   = "receipts/tree/size" // how many receipts the tiles cover
	tilePrefix = "receipts/tree/tile/"
	treeLock   = "receipts/tree"

	tilesPerCommit = 64
)

type tileID struct {
	tier  int
	index int64
}

func (id tileID) key() string {
	return fmt.Sprintf("%s%d/%s", tilePrefix, id.tier, storage.Ordinal(id.index))
}

// tree reads the Merkle tree of one snapshot.
type tree struct {
	tip
	reader storage.Reader
	tiles  map[tileID][]tlog.Hash
}

// withTree calls fn with a tree over every receipt committed before the call.
func (c *Chain) withTree(ctx context.Context, fn func(*tree) error) error {
	// Appends never wait for tiles, so once swept, a long tail is read as it is.
	for swept := false; ; swept = true {
		lagging := false
		err := c.store.View(ctx, func(r storage.Reader) error {
			last, err := c.committed(r)
			if err != nil {
				return err
			}
			tiled, err := readTiled(r)
			if lagging = !swept && last.size-tiled >= 2*tileWidth; err != nil || lagging {
				return err
			}
			leaves, err := readLeaves(r, tiled, last.size-tiled)
			if err != nil {
				return err
			}
			t := &tree{tip: last, reader: r, tiles: map[tileID][]tlog.Hash{}}
			if err := t.grow(tiled, leaves); err != nil {
				return err
			}
			return fn(t)
		})
		if err != nil || !lagging {
			return err
		}
		if err := c.Sweep(ctx); err != nil {
			return err
		}
	}
}

// grow adds leaves, in memory, to a tree whose stored tiles cover tiled receipts.
// On a new tree, t.tiles then holds exactly the tiles that changed.
func (t *tree) grow(tiled int64, leaves []tlog.Hash) error {
	for tier, count, hashes := 0, tiled, leaves; len(hashes) > 0; tier, count = tier+1, count/tileWidth {
		var roots []tlog.Hash
		for i, hash := range hashes {
			n := count + int64(i)
			id := tileID{tier, n / tileWidth}
			tile, err := t.tile(id, n%tileWidth)
			if err != nil {
				return err
			}
			if t.tiles[id] = append(tile, hash); len(t.tiles[id]) == tileWidth {
				roots = append(roots, rootOf(t.tiles[id]))
			}
		}
		hashes = roots
	}
	return nil
}

// tile returns a tile that holds at least width hashes.
func (t *tree) tile(id tileID, width int64) ([]tlog.Hash, error) {
	tile, loaded := t.tiles[id]
	if !loaded && width > 0 {
		data, _, err := t.reader.Get(id.key())
		if err != nil {
			return nil, err
		}
		tile = make([]tlog.Hash, len(data)/tlog.HashSize)
		for i := range tile {
			tile[i] = tlog.Hash(data[i*tlog.HashSize:])
		}
		t.tiles[id] = tile
	}
	if int64(len(tile)) < width {
		return nil, errDamaged
	}
	return tile, nil
}

// ReadHashes implements tlog.HashReader.
func (t *tree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		span := int64(1) << (level % tileHeight)
		start := n * span % tileWidth
		tile, err := t.tile(tileID{level / tileHeight, n * span / tileWidth}, start+span)
		if err != nil {
			return nil, err
		}
		hashes[i] = rootOf(tile[start : start+span])
	}
	return hashes, nil
}

// rootOf is the root over a power of two of hashes.
func rootOf(hashes []tlog.Hash) tlog.Hash {
	if half := len(hashes) / 2; half > 0 {
		return tlog.NodeHash(rootOf(hashes[:half]), rootOf(hashes[half:]))
	}
	return hashes[0]
}

func readTiled(r storage.Reader) (int64, error) {
	ordinal, found, err := r.Get(tiledKey)
	if err != nil || !found {
		return 0, err
	}
	return parseOrdinal(ordinal)
}

// readLeaves hashes count receipts from a position on.
func readLeaves(r storage.Reader, from, count int64) ([]tlog.Hash, error) {
	if count < 0 {
		return nil, errDamaged
	}
	leaves := make([]tlog.Hash, 0, count)
	for next, end := from, from+count; next < end; {
		keys := storage.Range{Prefix: chainPrefix, Limit: int(min(end-next, exportBatch))}
		if next > 0 {
			keys.After = chainPrefix + storage.Ordinal(next-1)
		}
		records, err := r.Scan(keys)
		if err != nil {
			return nil, err
		}
		next += int64(keys.Limit)
		if len(records) != keys.Limit || records[len(records)-1].Key != chainPrefix+storage.Ordinal(next-1) {
			return nil, errDamaged
		}
		for _, record := range records {
			leaves = append(leaves, tlog.RecordHash(record.Value))
		}
	}
	return leaves, nil
}

// Sweep brings the stored Merkle tree up to date. Proofs are right without it,
// but the first after many appends would have this work to do.
func (c *Chain) Sweep(ctx context.Context) error {
	select {
	case c.tiling <- struct{}{}:
		defer func() { <-c.tiling }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		var tiled, count int64
		t := &tree{}
		err := c.store.View(ctx, func(r storage.Reader) error {
			last, err := readHead(r)
			if err != nil {
				return err
			}
			if tiled, err = readTiled(r); err != nil {
				return err
			}
			count = min((last.size-tiled)/tileWidth, tilesPerCommit) * tileWidth
			leaves, err := readLeaves(r, tiled, count)
			if err != nil {
				return err
			}
			t.reader, t.tiles = r, map[tileID][]tlog.Hash{}
			return t.grow(tiled, leaves)
		})
		if err == nil && count > 0 {
			err = c.store.Update(ctx, []string{treeLock}, func(tx storage.Tx) error { return t.save(tx, tiled, tiled+count) })
		}
		if err != nil || count < tilesPerCommit*tileWidth {
			return err
		}
	}
}

// save stores the tiles that take the tree from one size to another, unless
// another replica has moved it on.
func (t *tree) save(tx storage.Tx, from, to int64) error {
	if tiled, err := readTiled(tx); err != nil || tiled != from {
		return err
	}
	for id, tile := range t.tiles {
		data := slices.Grow([]byte(nil), len(tile)*tlog.HashSize)
		for _, hash := range tile {
			data = append(data, hash[:]...)
		}
		tx.Put(id.key(), data)
	}
	tx.Put(tiledKey, []byte(storage.Ordinal(to)))
	return nil
}
