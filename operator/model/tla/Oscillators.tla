---------------------------- MODULE Oscillators ----------------------------
(***************************************************************************)
(* Pulse-coupled oscillators, after Mirollo and Strogatz, on a discrete    *)
(* clock.  Each phase rises with time.  The first to reach Period fires    *)
(* and falls to 0.  The others hear it and jump ahead, the further the     *)
(* riper they are; one that is pushed to Period fires along.               *)
(*                                                                         *)
(* Below, ph is a function from oscillators to phases.                     *)
(***************************************************************************)
EXTENDS Naturals

Period == 4
Gain   == 2
Phases == 0 .. Period - 1

\* The phases just after the next pulse.  Those at 0 have fired.
AfterPulse(ph) ==
    LET first == CHOOSE i \in DOMAIN ph : \A j \in DOMAIN ph : ph[i] >= ph[j]
        wait  == Period - ph[first]
        Pushed(p) == IF Gain * p >= Period THEN 0 ELSE Gain * p
    IN  [i \in DOMAIN ph |-> Pushed(ph[i] + wait)]

InStep(ph) == \A i, j \in DOMAIN ph : ph[i] = ph[j]
=============================================================================
