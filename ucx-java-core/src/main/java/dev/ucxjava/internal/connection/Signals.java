package dev.ucxjava.internal.connection;

/** How a connection tells its peer where it stands. Each wire has its way. */
public interface Signals {
  enum Signal {
    /** This side has closed. The argument is how many messages it has sent. */
    GOODBYE,
    /** This side holds all that the peer's goodbye counted. The argument is as for that. */
    ACKNOWLEDGE,
    /** This side holds all that the acknowledgement counted, and cuts the connection. */
    DONE,

    /** The argument is the part of the window that is returned. */
    CREDIT,
    /** The argument is the part of the budget of envelopes that is returned. */
    ENVELOPES
  }

  void send(Connection to, Signal signal, long argument);

  /** Whether a connection whose sends have all ended may say goodbye. */
  boolean mayLeave(Connection connection);

  /** What it can mean that a lane broke, as a clause. */
  String explainLoss();
}
