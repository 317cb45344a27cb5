package dev.ucxjava.internal.lane;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.memory.RangeTable;
import java.util.ArrayDeque;

/**
 * Carries out transfers as series of parts, in order and with only so many parts in flight. A
 * transfer ends with its last part; after a failure no further part of it starts.
 */
public final class Instalments {
  /** Posts one part, and returns a {@link LaneStatus}. */
  public interface Starter {
    int start(Part part, int index);
  }

  private final int mostInFlight;
  private final ArrayDeque<Series> waiting = new ArrayDeque<>(0);
  private int inFlight;
  private boolean starting;

  public Instalments(int mostInFlight) {
    this.mostInFlight = mostInFlight;
  }

  /** Returns the whole transfer's {@link LaneStatus}. */
  public int add(Transfer whole, int parts, Starter starter) {
    Series series = new Series(whole, parts, starter);
    waiting.add(series);
    startParts();
    series.pending = !series.isOver();
    return series.pending ? LaneStatus.PENDING : series.status;
  }

  private void startParts() {
    if (starting) {
      return;
    }
    starting = true;
    try {
      while (inFlight < mostInFlight && !waiting.isEmpty()) {
        Series series = waiting.element();
        if (series.hasPartToStart()) {
          series.startPart();
        } else {
          waiting.remove();
        }
      }
    } finally {
      starting = false;
    }
  }

  /** A part of a transfer, whose memory it shares. */
  public final class Part extends Transfer {
    private final Series series;

    private Part(Series series) {
      this.series = series;
      memory = series.whole.memory;
      address = series.whole.address;
    }

    /** Makes it one range of the local memory. */
    public Part cover(long offset, long length) {
      address += offset;
      size = length;
      return this;
    }

    /** Makes it the local ranges of that table. */
    public Part cover(RangeTable ranges) {
      spans = new Spans(ranges, RangeTable.Column.LOCAL);
      size = ranges.size();
      return this;
    }

    @Override
    public void completed(int status) {
      series.partEnded(status);
      startParts();
    }

    @Override
    public void tick() {
      series.whole.tick();
    }

    @Override
    public boolean isAwaited() {
      return series.whole.isAwaited();
    }

    @Override
    public void abandon(UcxException failure) {
      series.status = UcxStatus.CANCELED.code();
      series.whole.abandon(failure);
    }
  }

  private final class Series {
    final Transfer whole;
    final int parts;
    final Starter starter;
    int started;
    int ended;
    int status = LaneStatus.OK;

    /** Whether its caller has been told to wait. */
    boolean pending;

    Series(Transfer whole, int parts, Starter starter) {
      this.whole = whole;
      this.parts = parts;
      this.starter = starter;
    }

    boolean hasPartToStart() {
      return started < parts && status == LaneStatus.OK;
    }

    boolean isOver() {
      return !hasPartToStart() && ended == started;
    }

    void startPart() {
      inFlight++;
      int result;
      try {
        result = starter.start(new Part(this), started++);
      } catch (UcxException e) {
        result = e.status().code();
      }
      if (!LaneStatus.isPending(result)) {
        partEnded(result);
      }
    }

    void partEnded(int result) {
      inFlight--;
      ended++;
      status = status == LaneStatus.OK ? result : status;
      if (pending && isOver()) {
        whole.completed(status);
      }
    }
  }
}
