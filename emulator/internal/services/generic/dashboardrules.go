package generic

import (
	"image"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in a dashboard. Where a comment names no other source, the discovery document is the source.

func dashboardRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	widgets := o.Body.Objects("gridLayout.widgets")
	for _, tile := range o.Body.Objects("mosaicLayout.tiles") {
		widgets = append(widgets, tile.Object("widget"))
	}
	for _, line := range append(o.Body.Objects("rowLayout.rows"), o.Body.Objects("columnLayout.columns")...) {
		widgets = append(widgets, line.Objects("widgets")...)
	}

	for _, filter := range o.Body.Objects("dashboardFilters") {
		isOnLabel := strings.HasSuffix(filter.Text("filterType"), "_LABEL")
		r.If(isOnLabel && filter.Text("labelKey") == "", "dashboardJson", "A filter of the type %s needs a label key.", filter.Text("filterType"))
	}

	checkTiles(r, o.Body.Object("mosaicLayout"))
	checkOverlaps(r, o.Body.Objects("mosaicLayout.tiles"))
	for _, widget := range widgets {
		for _, threshold := range widget.Objects("xyChart.thresholds") {
			isColored := threshold.Has("color") && threshold["color"] != "COLOR_UNSPECIFIED"
			isDirected := threshold.Has("direction") && threshold["direction"] != "DIRECTION_UNSPECIFIED"
			r.If(isColored || isDirected, "dashboardJson", "A threshold of an xyChart cannot have a color or a direction.")
		}
		checkChartFilters(r, widget)
		requireQueriedMetrics(c, r, o.Name.Parent(), widget)
	}
}

func checkChartFilters(r *platform.Refusals, widget doc.Object) {
	for _, holder := range append(widget.Objects("xyChart.dataSets"), widget.Object("scorecard")) {
		for _, path := range []string{"timeSeriesFilter", "timeSeriesFilterRatio.numerator", "timeSeriesFilterRatio.denominator"} {
			checkSeriesFilter(r, "dashboardJson", holder.Text("timeSeriesQuery."+path+".filter"))
		}
	}
}

// checkTiles refuses a tile that has no size, or that reaches past the last column.
func checkTiles(r *platform.Refusals, layout doc.Object) {
	columns := layout.Int("columns")
	for i, tile := range layout.Objects("tiles") {
		r.If(tile.Int("width") < 1 || tile.Int("height") < 1, "dashboardJson", "Tile %d needs a width and a height of at least 1.", i)
		r.If(columns > 0 && tile.Int("xPos")+tile.Int("width") > columns, "dashboardJson", "Tile %d does not fit within the layout's %d columns.", i, columns)
	}
}

// checkOverlaps refuses two tiles in one place (monitoring-dashboard-samples' pulls 348 and 1144). A group lies over its members, and so
// may the members of a group that shows one at a time, or tiles that are not always shown.
func checkOverlaps(r *platform.Refusals, tiles []doc.Object) {
	const mostCompared = 200 // Each pair is compared, and Google takes far fewer tiles than this.
	showsOneAtATime := slices.ContainsFunc(tiles, func(tile doc.Object) bool { return tile.Has("widget.singleViewGroup") })
	if showsOneAtATime || len(tiles) > mostCompared {
		return
	}

	isSolid := func(tile doc.Object) bool {
		return !tile.Has("widget.collapsibleGroup") && !tile.Has("widget.visibilityCondition")
	}
	area := func(tile doc.Object) image.Rectangle {
		return image.Rect(0, 0, tile.Int("width"), tile.Int("height")).Add(image.Pt(tile.Int("xPos"), tile.Int("yPos")))
	}
	for i, tile := range tiles {
		for j, earlier := range tiles[:i] {
			r.If(isSolid(tile) && isSolid(earlier) && area(tile).Overlaps(area(earlier)), "dashboardJson", "Tiles %d and %d overlap. Give each its own xPos and yPos.", j, i)
		}
	}
}

// requireQueriedMetrics refuses a chart whose MQL query names a user-defined metric that does not exist. A chart that uses a filter is not
// checked, since Google accepts any metric there (ai-infra-cluster-provisioning's issue 89, terraform-splunk-log-export's issue 16).
func requireQueriedMetrics(c *resource.Call, r *platform.Refusals, project platform.Name, widget doc.Object) {
	for _, query := range widget.Each("xyChart.dataSets", "timeSeriesQuery.timeSeriesQueryLanguage") {
		for _, metric := range ownMetric.FindAllString(query, -1) {
			r.If(!c.Require(project.Child("metricDescriptors", metric)), "timeSeriesQueryLanguage", "Could not find a metric named '%s'.", metric)
		}
	}
}
