------------------------------ MODULE Collider ------------------------------
(***************************************************************************)
(* Workers take messages from a broker, store a result in a database, and  *)
(* acknowledge.  No step changes both the database and the broker, so a    *)
(* fault can fall between the two.  Is each message executed exactly once? *)
(***************************************************************************)
EXTENDS Naturals, Sequences, Oscillators

CONSTANTS Broker, Mode, MessageCount, WorkerCount, MaxFaults

\* A message may also have an outside effect: a call that no transaction
\* covers.  A configuration can set these two as it sets a constant.
CallOrder == "NoCall"
Keyed     == FALSE      \* the far side takes a repeat for the same call

ASSUME /\ Broker \in {"RabbitMQ", "NATS", "Kafka", "SQS", "SQS-FIFO", "Redis", "HTTP"}
       /\ Mode \in {"Idempotent", "AtLeastOnce", "AsyncAck",
                    "PulseCoupled", "CheckThenStore", "AtMostOnce"}
       /\ {MessageCount, WorkerCount, MaxFaults} \subseteq Nat
       /\ CallOrder \in {"NoCall", "BeforeCommit", "AfterCommit"}
       /\ Keyed \in BOOLEAN

Messages   == 1 .. MessageCount
Workers    == 1 .. WorkerCount
Partitions == {0, 1}
Nobody     == 0

VARIABLES
    log,        \* what was published; a position in it is a "copy"
    settled,    \* the copies that the broker has an ack for
    owner,      \* on Kafka, the worker that reads each partition
    executions, \* how often each message's effect is in the database
    calls,      \* how often the far side has carried out each message's call
    attempt,    \* what each worker is doing
    phase,      \* each worker's oscillator, in PulseCoupled
    faults      \* how many faults have struck

vars == <<log, settled, owner, executions, calls, attempt, phase, faults>>

Copies == DOMAIN log
Idle   == [copy |-> 0]

Attempts ==
    [copy     : Copies,
     store    : {"waiting",     \* for the worker's next pulse
                 "unchecked",   \* has yet to look for an earlier result
                 "due",         \* the commit comes next
                 "done"},       \* committed, or skipped
     acked    : BOOLEAN,        \* the ack was sent, whatever became of it
     lease    : {"live",        \* the broker waits for this worker's ack
                 "cut",         \* no link, but no redelivery until the end
                 "lapsed"},     \* the broker has given the delivery up
     stopping : BOOLEAN,        \* has had SIGTERM
     dbDown   : BOOLEAN,        \* the next database call fails
     owesCall : BOOLEAN]        \* has yet to call, or to hear the reply

TypeOK ==
    /\ log \in Seq(Messages)
    /\ settled \subseteq Copies
    /\ owner \in [Partitions -> Workers \cup {Nobody}]
    /\ executions \in [Messages -> Nat]
    /\ calls \in [Messages -> Nat]
    /\ \A w \in Workers : attempt[w] = Idle \/ attempt[w] \in Attempts
    /\ phase \in [Workers -> Phases]
    /\ faults \in 0 .. MaxFaults

Busy(w)      == attempt[w].copy # 0
MessageOf(w) == log[attempt[w].copy]
Executed(m)  == executions[m] > 0
Called(m)    == calls[m] > 0
Pulsing      == Mode = "PulseCoupled"

Init ==
    /\ log = [m \in Messages |-> m]
    /\ settled = {}
    /\ owner = [p \in Partitions |-> Nobody]
    /\ executions = [m \in Messages |-> 0]
    /\ calls = [m \in Messages |-> 0]
    /\ attempt = [w \in Workers |-> Idle]
    /\ phase = [w \in Workers |->          \* one tick apart
                   IF Pulsing THEN (Period + 1 - w) % Period ELSE 0]
    /\ faults = 0

-----------------------------------------------------------------------------
(* The brokers.                                                            *)

Available(c) ==
    /\ c \notin settled
    /\ \A w \in Workers : attempt[w].copy = c => attempt[w].lease = "lapsed"

\* Copies of one message have one key, and so one partition or group.
PartitionOf(c) == log[c] % 2

\* The group moves a partition only when its reader has dropped out.
MayRead(w, p) ==
    IF owner[p] \in {Nobody, w} THEN TRUE
    ELSE Busy(owner[p]) /\ attempt[owner[p]].lease = "lapsed"

IsNext(c) ==
    \A d \in 1 .. c - 1 : PartitionOf(d) = PartitionOf(c) => d \in settled

\* A queue hands its oldest copy to anyone, and Redis, HTTP or a standard
\* queue of SQS any copy.  A partition, like a message group, is read in order.
Offers(w, c) ==
    /\ Available(c)
    /\ CASE Broker = "Kafka"    -> MayRead(w, PartitionOf(c)) /\ IsNext(c)
         [] Broker = "SQS-FIFO" -> IsNext(c)
         [] Broker \in {"SQS", "Redis", "HTTP"} -> TRUE
         [] OTHER               -> \A d \in 1 .. c - 1 : ~Available(d)

\* Can w's ack still count, after the link of its delivery has dropped?
TakesLateAck(w) ==
    CASE Broker \in {"RabbitMQ", "HTTP"}
                             -> FALSE   \* a tag or a response dies with its link
      [] Broker = "NATS"     -> TRUE    \* an ack is just a publish
      [] Broker = "Kafka"    -> owner[PartitionOf(attempt[w].copy)] = w
      [] OTHER               -> TRUE    \* an old receipt or id may settle

\* The acks that a restart may undo.  Kafka logs a commit before it answers.
\* On SQS it stands for a server that missed a deletion.
Forgettable == IF Broker \in {"Kafka", "SQS-FIFO"} THEN {} ELSE settled

\* Does an ack get a reply, which could be an error?
AnswersAcks == Broker \notin {"RabbitMQ", "HTTP"}

\* A closed channel and a rebalance free a delivery that is in hand.  The
\* end of a pull request only stops further deliveries.
RevokesDeliveries == Broker \in {"RabbitMQ", "Kafka"}

Evict(w) ==
    owner' = [p \in Partitions |-> IF owner[p] = w THEN Nobody ELSE owner[p]]

-----------------------------------------------------------------------------
(* The modes: where an attempt starts, in which order it stores and acks,  *)
(* and whether the commit itself is guarded.                               *)

FirstStage ==
    CASE Mode = "PulseCoupled"   -> "waiting"
      [] Mode = "CheckThenStore" -> "unchecked"
      [] OTHER                   -> "due"

CallsDatabase(a) ==
    /\ a.store \in {"unchecked", "due"}
    /\ Mode = "AtMostOnce" => a.acked

AtCommit(a)  == CallsDatabase(a) /\ a.store = "due" /\ ~a.dbDown
MayCommit(a) == AtCommit(a) /\ ~a.owesCall
WorkDone(a)  == a.store = "done" /\ ~a.owesCall

MayAck(a) ==
    /\ ~a.acked
    /\ Mode \notin {"AsyncAck", "AtMostOnce"} => WorkDone(a)

Refuses(m) == Mode = "Idempotent" /\ Executed(m)

Commit(m) ==
    executions' = [executions EXCEPT
                      ![m] = IF Refuses(m) THEN @ ELSE @ + 1]

-----------------------------------------------------------------------------
(* The outside call.  Before the commit, it is behind the same guard.      *)
(* After it, it is made by the worker whose commit stored the message.     *)

CallsFirst == CallOrder = "BeforeCommit"

AtCall(a) == a.owesCall /\ (a.store # "done" => AtCommit(a))

NeedsNoCall(w) == attempt[w].store # "done" /\ Refuses(MessageOf(w))

Arrive(m) == calls' = [calls EXCEPT ![m] = IF Keyed THEN 1 ELSE @ + 1]

-----------------------------------------------------------------------------
(* The workers.  Each of the first three operators fixes the next values   *)
(* of attempt, owner and phase.                                            *)

\* w lets go of its delivery and its partitions.
Release(w) ==
    /\ attempt' = [attempt EXCEPT ![w] = Idle]
    /\ Evict(w)
    /\ UNCHANGED phase

\* A new process takes w's place.  It is about to fire, and so out of step.
Replace(w) ==
    /\ attempt' = [attempt EXCEPT ![w] = Idle]
    /\ Evict(w)
    /\ phase' = [phase EXCEPT ![w] = IF Pulsing THEN Period - 1 ELSE 0]

\* w's attempt becomes a, and ends if nothing is left to do.
Advance(w, a) ==
    LET over == WorkDone(a) /\ a.acked
    IN  IF over /\ a.stopping THEN Replace(w)
        ELSE IF over /\ a.lease # "live" THEN Release(w)
        ELSE /\ attempt' = [attempt EXCEPT ![w] = IF over THEN Idle ELSE a]
             /\ UNCHANGED <<owner, phase>>

Deliver(w, c) ==
    /\ Offers(w, c)
    /\ attempt' = [attempt EXCEPT ![w] =
                      [copy |-> c, store |-> FirstStage, acked |-> FALSE,
                       lease |-> "live", stopping |-> FALSE, dbDown |-> FALSE,
                       owesCall |-> CallsFirst]]
    /\ owner' = IF Broker = "Kafka"
                THEN [owner EXCEPT ![PartitionOf(c)] = w] ELSE owner
    /\ UNCHANGED <<settled, executions, phase>>

Check(w) ==
    /\ attempt[w].store = "unchecked" /\ ~attempt[w].dbDown
    /\ Advance(w, IF Executed(MessageOf(w))
                  THEN [attempt[w] EXCEPT !.store = "done", !.owesCall = FALSE]
                  ELSE [attempt[w] EXCEPT !.store = "due"])
    /\ UNCHANGED <<settled, executions>>

Call(w) ==
    /\ AtCall(attempt[w])
    /\ IF NeedsNoCall(w) THEN UNCHANGED calls ELSE Arrive(MessageOf(w))
    /\ Advance(w, [attempt[w] EXCEPT !.owesCall = FALSE])
    /\ UNCHANGED <<settled, executions>>

Store(w) ==
    /\ MayCommit(attempt[w])
    /\ Commit(MessageOf(w))
    /\ Advance(w, [attempt[w] EXCEPT
                      !.store = "done",
                      !.owesCall = (CallOrder = "AfterCommit" /\ ~Refuses(MessageOf(w)))])
    /\ UNCHANGED settled

Ack(w) ==
    /\ MayAck(attempt[w])
    /\ attempt[w].lease # "live" => TakesLateAck(w)
    /\ settled' = settled \cup {attempt[w].copy}
    /\ Advance(w, [attempt[w] EXCEPT !.acked = TRUE])
    /\ UNCHANGED executions

LostAck(w) ==
    /\ attempt[w].lease # "live"
    /\ MayAck(attempt[w])
    /\ Advance(w, [attempt[w] EXCEPT !.acked = TRUE])
    /\ UNCHANGED <<settled, executions>>

\* After a database error, w starts over or hands the delivery back.
Recover(w) ==
    /\ attempt[w].dbDown /\ CallsDatabase(attempt[w])
    /\ \/ Advance(w, [attempt[w] EXCEPT !.store = FirstStage, !.dbDown = FALSE,
                                        !.owesCall = CallsFirst])
       \/ Release(w)
    /\ UNCHANGED <<settled, executions>>

\* The workers that fire start a round: they store, and then ack.
Pulse ==
    /\ Pulsing
    /\ phase' = AfterPulse(phase)
    /\ attempt' = [w \in Workers |->
                      IF Busy(w) /\ attempt[w].store = "waiting" /\ phase'[w] = 0
                      THEN [attempt[w] EXCEPT !.store = "due"] ELSE attempt[w]]
    /\ UNCHANGED <<settled, owner, executions>>

Progress ==
    /\ \/ \E w \in Workers :
              /\ IF Busy(w)
                 THEN Check(w) \/ Store(w) \/ Ack(w) \/ LostAck(w) \/ Recover(w)
                 ELSE \E c \in Copies : Deliver(w, c)
              /\ UNCHANGED calls
       \/ \E w \in Workers : Busy(w) /\ Call(w)
       \/ Pulse /\ UNCHANGED calls
    /\ UNCHANGED <<log, faults>>

\* A worker may exit on SIGTERM or on losing its link, but never has to.
Quit(w) ==
    /\ Busy(w)
    /\ ~attempt[w].stopping => attempt[w].lease # "live"
    /\ Replace(w)
    /\ UNCHANGED <<log, settled, executions, calls, faults>>

-----------------------------------------------------------------------------
(* The faults.                                                             *)

Disconnect(w) ==
    /\ attempt[w].lease = "live"
    /\ attempt' = [attempt EXCEPT ![w].lease = "cut"]
    /\ UNCHANGED <<owner, executions, phase>>

Crash(w) == Replace(w) /\ UNCHANGED executions

Overlap(w) ==
    /\ WorkerCount > 1 /\ attempt[w].lease # "lapsed"
    /\ attempt' = [attempt EXCEPT ![w].lease = "lapsed"]
    /\ Evict(w)
    /\ UNCHANGED <<executions, phase>>

\* The link drops before a statement, or between a commit and its reply.
DatabaseDisconnect(w) ==
    /\ \/ UNCHANGED executions
       \/ MayCommit(attempt[w]) /\ Commit(MessageOf(w))
    /\ attempt' = [attempt EXCEPT ![w].dbDown = (attempt[w].store # "done")]
    /\ UNCHANGED <<owner, phase>>

\* The same, between a call and its reply.  The worker still owes the call.
CallUnheard(w) ==
    /\ AtCall(attempt[w]) /\ ~NeedsNoCall(w)
    /\ Arrive(MessageOf(w))
    /\ UNCHANGED <<log, settled, owner, executions, attempt, phase>>

Terminate(w) ==
    /\ attempt' = [attempt EXCEPT ![w].stopping = TRUE]
    /\ UNCHANGED <<owner, executions, phase>>

DuplicatePublish(m) ==
    /\ log' = Append(log, m)
    /\ UNCHANGED <<settled, owner, executions, calls, attempt, phase>>

BrokerRestart ==
    /\ \/ UNCHANGED settled
       \/ \E c \in Forgettable : settled' = settled \ {c}
    /\ attempt' = [w \in Workers |->
                      IF Busy(w) THEN [attempt[w] EXCEPT !.lease = "lapsed"] ELSE Idle]
    /\ UNCHANGED <<log, owner, executions, calls, phase>>

Fault ==
    /\ faults < MaxFaults
    /\ faults' = faults + 1
    /\ \/ \E w \in Workers :
              /\ Busy(w)
              /\ \/ Disconnect(w) \/ Crash(w) \/ Overlap(w)
                 \/ DatabaseDisconnect(w) \/ Terminate(w)
              /\ UNCHANGED <<log, settled, calls>>
       \/ \E w \in Workers : Busy(w) /\ CallUnheard(w)
       \/ \E m \in Messages : DuplicatePublish(m)
       \/ BrokerRestart

Next == Progress \/ Fault \/ \E w \in Workers : Quit(w)

Spec == Init /\ [][Next]_vars /\ WF_vars(Progress)

-----------------------------------------------------------------------------
(* To one message, each fault below is a step of Fault or no step at all,  *)
(* so what holds of Spec holds under them too.  Schedule.tla plays them.   *)

Unharmed == UNCHANGED <<owner, executions, attempt, phase>>

\* Any step may already take any time, and a neighbour is nothing to a message.
Delay  == Unharmed
Poison == Unharmed

\* A step fails, with or without its effect, and w keeps its delivery.
KillChild(w) == DatabaseDisconnect(w)
Hang(w)      == DatabaseDisconnect(w)

\* The same, unless the step is the ack: a refused ack need not count.
ErrorReply(w) ==
    \/ DatabaseDisconnect(w)
    \/ AnswersAcks /\ MayAck(attempt[w]) /\ Disconnect(w)

Revoke(w) ==
    \/ Unharmed
    \/ Terminate(w)     \* the ack still counts, but w may give the attempt up
    \/ Disconnect(w)    \* the ack need not count
    \/ RevokesDeliveries /\ Overlap(w)

\* A new process starts at the oldest unsettled copy, even if none is settled.
FirstMessage(w) == Crash(w)

-----------------------------------------------------------------------------
(* The properties.  After each comes a state predicate, Can..., that must  *)
(* be reachable for the property to have been put to the test.             *)

Finished(m) ==
    /\ \A c \in Copies : log[c] = m => c \in settled
    /\ \A w \in Workers : Busy(w) => MessageOf(w) # m

AllFinished == settled = Copies /\ \A w \in Workers : ~Busy(w)

NoDoubleExecution == \A m \in Messages : executions[m] <= 1
CanRepeat ==
    \E w \in Workers : Busy(w) /\ attempt[w].store # "done" /\ Executed(MessageOf(w))

NoLoss == \A m \in Messages : Executed(m) \/ ~Finished(m)
CanFinishAfterFault == faults > 0 /\ AllFinished

\* The first copy of message m is copy m.
EventuallySettled == <>[]AllFinished
CanNeedRedelivery == \E m \in Messages : Executed(m) /\ Available(m)

NoDoubleCall  == \A m \in Messages : calls[m] <= 1
CanRepeatCall ==
    \E w \in Workers : Busy(w) /\ attempt[w].owesCall /\ Called(MessageOf(w))

NoLostCall == \A m \in Messages : Called(m) \/ ~Finished(m)
CanOweCallAfterFault ==
    /\ faults > 0
    /\ \E w \in Workers : Busy(w) /\ attempt[w].owesCall /\ ~Called(MessageOf(w))

EventuallySynchronized == <>[]InStep(phase)
CanFallOutOfStep == faults > 0 /\ ~InStep(phase)

\* What PulseCoupled hopes for: in step, a fault finds no window to strike in.
SynchronyClosesWindow ==
    (faults = 0 /\ InStep(phase)) => \A m \in Messages : Executed(m) => m \in settled
=============================================================================
