package terraform

import (
	"runtime/debug"
	"testing"

	"steady.local/steady/internal/testing/providertest"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // These tests make much garbage and keep almost nothing.
	m.Run()
}

func TestRows(t *testing.T) { providertest.Rows(t, open) }

func TestHistories(t *testing.T) { providertest.Histories(t, open, 3000) }

func TestFaultSweep(t *testing.T) { t.Logf("%d fault points", providertest.Sweep(t, open)) }
