// Package limits sends a real server, whose memory is capped, the largest
// requests that it accepts and the smallest that it refuses, many at once.
package limits
