------------------------------ MODULE Schedule ------------------------------
(***************************************************************************)
(* One message under every schedule of MaxFaults faults, as the engine     *)
(* plays them: each strikes an attempt at a known position, and the relay  *)
(* then keeps a grip on that attempt.  The invariant Report is always      *)
(* true, and prints each schedule with a count that it can end in.         *)
(***************************************************************************)
EXTENDS Collider, FiniteSets, TLC

CONSTANT Kinds  \* the faults that a schedule is made of

VARIABLES
    hits,       \* the faults so far and their positions, as text
    grip,       \* what the relay does to each worker's attempt
    completed   \* the last step ended an attempt that had its link

Loose == [dropsAck |-> FALSE, hasCommit |-> FALSE, holds |-> FALSE]

Stores == {"Early", "Held", "Done"}
Acks   == {"Pending", "Done"}

\* A grip ends with its attempt, and a held commit once it has gone through.
Regrip(grips) ==
    grip' = [w \in Workers |->
                IF attempt'[w] = Idle THEN Loose
                ELSE [grips[w] EXCEPT !.hasCommit = @ /\ attempt'[w].store # "done"]]

OthersAreThrough ==
    Cardinality({w \in Workers : Busy(w)}) = 1 /\ settled = Copies

Work(w) ==
    /\ Busy(w)
    /\ grip[w].holds => OthersAreThrough
    /\ \/ /\ Store(w) \/ (~grip[w].dropsAck /\ Ack(w))
          /\ completed' = (attempt'[w] = Idle /\ attempt[w].lease = "live")
       \/ /\ Check(w) \/ LostAck(w) \/ Recover(w) \/ (~grip[w].hasCommit /\ Quit(w))
          /\ completed' = FALSE

Move ==
    /\ \/ \E w \in Workers : Work(w)
       \/ /\ Pulse \/ \E w \in Workers, c \in Copies : ~Busy(w) /\ Deliver(w, c)
          /\ completed' = FALSE
    /\ Regrip(grip)
    /\ UNCHANGED <<log, calls, faults, hits>>

\* A commit whose reply is lost has been made, as far as the wire shows.
StandsAt(a, store, ack, unheard) ==
    LET stored == a.store = "done" \/ unheard
    IN  /\ CASE store = "Early" -> ~stored
             [] store = "Held"  -> ~stored /\ MayCommit(a)
             [] store = "Done"  -> stored
        /\ a.acked = (ack = "Done")
        /\ a.lease = "live" /\ ~a.stopping /\ ~a.dbDown

OnAll == {"DuplicatePublish", "BrokerRestart"}

\* Can this fault take the place of a commit's reply?
OnReply(kind) == kind \in {"DatabaseDisconnect", "ErrorReply", "KillChild", "Hang"}

StrikeAll(kind) == IF kind = "BrokerRestart" THEN BrokerRestart ELSE DuplicatePublish(1)

Strike(kind, w, unheard) ==
    IF kind \in OnAll THEN StrikeAll(kind)
    ELSE /\ IF unheard THEN MayCommit(attempt[w]) /\ Commit(MessageOf(w))
                       ELSE UNCHANGED executions
         /\ CASE kind = "Disconnect"         -> Disconnect(w)
              [] kind = "Crash"              -> Crash(w)
              [] kind = "Overlap"            -> Overlap(w)
              [] kind = "DatabaseDisconnect" -> DatabaseDisconnect(w)
              [] kind = "Terminate"          -> Terminate(w)
              [] kind = "ErrorReply"         -> ErrorReply(w)
              [] kind = "Delay"              -> Delay
              [] kind = "Revoke"             -> Revoke(w)
              [] kind = "KillChild"          -> KillChild(w)
              [] kind = "FirstMessage"       -> FirstMessage(w)
              [] kind = "Hang"               -> Hang(w)
              [] kind = "Poison"             -> Poison
         /\ UNCHANGED <<log, settled, calls>>

\* The engine holds one attempt at a time.
Eased == [w \in Workers |-> [grip[w] EXCEPT !.holds = FALSE]]

GripOf(kind, store) ==
    [dropsAck  |-> kind \in {"Disconnect", "Overlap"},
     hasCommit |-> store = "Held" /\ kind \in {"Disconnect", "Overlap", "BrokerRestart"},
     holds     |-> kind = "Overlap"]

\* A commit that is never answered may yet be made, which the wire cannot show.
InDoubt(kind, store) == kind = "Hang" /\ store = "Held"

Hit(kind, store, ack) ==
    /\ faults < MaxFaults
    /\ faults' = faults + 1
    /\ hits' = hits \o " " \o kind \o "/" \o store \o "/" \o ack
    /\ completed' = FALSE
    /\ \/ \E w \in Workers, unheard \in {FALSE, OnReply(kind)} :
              /\ Busy(w)
              /\ StandsAt(attempt[w], store, ack, unheard /\ ~InDoubt(kind, store))
              /\ Strike(kind, w, unheard)
              /\ Regrip([Eased EXCEPT ![w] = GripOf(kind, store)])
       \/ /\ completed /\ store = "Done" /\ ack = "Done"
          /\ IF kind \in OnAll THEN StrikeAll(kind)
             ELSE UNCHANGED <<log, settled, owner, executions, calls, attempt, phase>>
          /\ Regrip(Eased)

Start == Init /\ hits = "hits" /\ grip = [w \in Workers |-> Loose] /\ completed = FALSE

Play == Move \/ \E kind \in Kinds, store \in Stores, ack \in Acks : Hit(kind, store, ack)

Report == (AllFinished /\ faults = MaxFaults) => PrintT(hits \o " = " \o ToString(executions[1]))
=============================================================================
