------------------------------- MODULE Survey -------------------------------
(***************************************************************************)
(* TLC stops at the first violated invariant.  To get every verdict and    *)
(* the size of the whole state space from one run, the invariant Survey is *)
(* always true, and prints a line the first time that it sees an invariant *)
(* broken or a predicate reached.  It needs a single TLC worker.           *)
(***************************************************************************)
EXTENDS Collider, TLC

ASSUME \A register \in 1 .. 11 : TLCSet(register, FALSE)

Note(register, name, seen) ==
    IF TLCGet(register) THEN TRUE
    ELSE seen => TLCSet(register, TRUE) /\ PrintT(<<"seen", name>>)

Survey ==
    /\ Note(1, "NoDoubleExecution", ~NoDoubleExecution)
    /\ Note(2, "NoLoss", ~NoLoss)
    /\ Note(3, "CanRepeat", CanRepeat)
    /\ Note(4, "CanFinishAfterFault", CanFinishAfterFault)
    /\ Note(5, "CanNeedRedelivery", CanNeedRedelivery)
    /\ (Pulsing /\ WorkerCount > 1) =>
           /\ Note(6, "CanFallOutOfStep", CanFallOutOfStep)
           /\ Note(7, "SynchronyClosesWindow", ~SynchronyClosesWindow)
    /\ CallOrder # "NoCall" =>
           /\ Note(8, "NoDoubleCall", ~NoDoubleCall)
           /\ Note(9, "CanRepeatCall", CanRepeatCall)
           /\ Note(10, "NoLostCall", ~NoLostCall)
           /\ Note(11, "CanOweCallAfterFault", CanOweCallAfterFault)
=============================================================================
