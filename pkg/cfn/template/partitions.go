package template

import "strings"

// Partition is a group of regions whose ARNs and hosts are spelled alike.
type Partition struct{ Name, URLSuffix string }

// otherPartitions holds each partition but aws, by how its regions' names begin. The SDK keeps its own list private.
var otherPartitions = map[string]Partition{
	"cn-":      {"aws-cn", "amazonaws.com.cn"},
	"eusc-":    {"aws-eusc", "amazonaws.eu"},
	"us-gov-":  {"aws-us-gov", "amazonaws.com"},
	"us-iso-":  {"aws-iso", "c2s.ic.gov"},
	"us-isob-": {"aws-iso-b", "sc2s.sgov.gov"},
	"eu-isoe-": {"aws-iso-e", "cloud.adc-e.uk"},
	"us-isof-": {"aws-iso-f", "csp.hci.ic.gov"},
}

// PartitionOf returns the partition that a region is in.
func PartitionOf(region string) Partition {
	for prefix, partition := range otherPartitions {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return Partition{"aws", "amazonaws.com"}
}
