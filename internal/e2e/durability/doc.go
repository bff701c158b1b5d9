// Package durability tests that the built command loses nothing it acknowledged:
// through crashes, full disks, stopped databases, replicas, backups, moves and upgrades.
package durability
