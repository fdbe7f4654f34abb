package discord

import (
	"strconv"
	"time"
)

// snowflake is an id as a number. Ids start with their time, so they also mark
// places in a chat's history.
type snowflake uint64

const (
	epochMillis = 1420070400000
	timeShift   = 22
)

// parseSnowflake returns 0 for what is not an id.
func parseSnowflake(id string) snowflake {
	n, err := strconv.ParseUint(id, 10, 64)
	if err != nil {
		return 0
	}
	return snowflake(n)
}

// snowflakeAt returns the highest id that could be given out before t.
func snowflakeAt(t time.Time) snowflake {
	return snowflake(max(t.UnixMilli()-epochMillis, 1))<<timeShift - 1
}

func (s snowflake) time() time.Time { return time.UnixMilli(int64(s>>timeShift) + epochMillis) }

func (s snowflake) String() string { return strconv.FormatUint(uint64(s), 10) }
