// Package shop has code that its tests inline.
package shop

import "time"

// Names gives the keys in the map's order.
func Names(prices map[string]int) []string {
	var names []string
	for name := range prices { // site: TestMapOrder
		names = append(names, name)
	}
	return names
}

// Today gives the number of the day.
func Today() int64 {
	return time.Now().Unix() / 86400 // site: TestMidnight
}
